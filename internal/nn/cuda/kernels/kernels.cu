// Every kernel. Each argument struct has a twin in the Go file that launches it.
#ifdef __CUDACC__
#include "ptx.h"
#endif

#include "conv.h"
#include "conv_float.h"
#include "copy.h"
#include "curve.h"
#include "encode.h"
#include "pointwise.h"
#include "window.h"
