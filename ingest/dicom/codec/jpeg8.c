#define _GNU_SOURCE
#include <stdio.h>

#include <gdcm-3.0/gdcmjpeg/8/jpeglib.h>
#include <gdcm-3.0/gdcmjpeg/8/jerror.h>

#define DECODE decode_jpeg8
#include "jpeg.h"
