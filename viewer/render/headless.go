package render

/*
#cgo pkg-config: egl
#include <stdlib.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>

static EGLBoolean makeContextOn(EGLDeviceEXT device) {
	const EGLint wanted[] = {
		EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
		EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE,
	};
	EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
	if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) {
		return EGL_FALSE;
	}
	EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted);
	return context != EGL_NO_CONTEXT && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

// The list has NVIDIA's cards first and Mesa's software renderer last. It includes cards that this user may not open.
static EGLBoolean makeHeadlessContext(void) {
	enum { most = 64 };
	EGLDeviceEXT devices[most];
	EGLint count = 0;
	PFNEGLQUERYDEVICESEXTPROC list = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
	if (!list || !list(most, devices, &count)) {
		return EGL_FALSE;
	}
	for (int n = 0; n < count; n++) {
		if (makeContextOn(devices[n])) {
			return EGL_TRUE;
		}
	}
	return EGL_FALSE;
}
*/
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/go-gl/gl/v3.3-core/gl"
)

// StartHeadless gives the calling thread, which must be locked, a context that needs no display.
func StartHeadless() error {
	if C.makeHeadlessContext() != C.EGL_TRUE {
		return fmt.Errorf("no OpenGL 3.3 without a display (EGL error %#x); install libegl-mesa0 and libgl1-mesa-dri", int(C.eglGetError()))
	}
	return gl.InitWithProcAddrFunc(func(name string) unsafe.Pointer {
		text := C.CString(name)
		defer C.free(unsafe.Pointer(text))
		return unsafe.Pointer(C.eglGetProcAddress(text))
	})
}
