// Command voxroom is the daemon and its command line.
package main

import (
	"os"

	"voxroom/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }
