// Package cuda is the [nn.Backend] for NVIDIA cards.
//
// Planes stay on the card. Those of up to four channels, such as the scan itself, are kept and
// convolved in single precision; the rest in half precision, on tensor cores, with single-precision
// sums. Values that half precision cannot hold are an error, [ErrPrecision], and never a wrong result.
//
// The backend reaches the card through [Device]. Package driver is the real one; package emulator
// runs the same kernels on the host for tests. The kernels are in the folder kernels.
package cuda
