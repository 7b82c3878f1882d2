#define _GNU_SOURCE
#include <stdio.h>

#include <gdcm-3.0/gdcmjpeg/12/jpeglib.h>
#include <gdcm-3.0/gdcmjpeg/12/jerror.h>

#define DECODE decode_jpeg12
#include "jpeg.h"
