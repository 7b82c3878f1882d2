package panels

/*
#include <stdarg.h>
#include <stdio.h>

// ImGui's prebuilt archive was linked against a glibc that has this name; Debian 12's does not.
__attribute__((weak)) int __isoc23_sscanf(const char *text, const char *format, ...) {
	va_list arguments;
	va_start(arguments, format);
	int matched = vsscanf(text, format, arguments);
	va_end(arguments);
	return matched;
}
*/
import "C"
