// Package config reads what an admin writes: the daemon's settings and the model files.
//
// Reading is strict. Every mistake is a [Mistake] that names the file, line, key and remedy.
package config
