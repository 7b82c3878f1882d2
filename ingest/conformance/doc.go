// Package conformance holds the tests that put every case of the format corpus through
// voxroom convert and through the daemon's socket.
package conformance
