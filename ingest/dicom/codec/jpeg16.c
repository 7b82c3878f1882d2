#define _GNU_SOURCE
#include <stdio.h>

#include <gdcm-3.0/gdcmjpeg/16/jpeglib.h>
#include <gdcm-3.0/gdcmjpeg/16/jerror.h>

#define DECODE decode_jpeg16
#include "jpeg.h"
