// Command docker-sandbox is the `docker sandbox` CLI plugin.
//
// Some companies' authorities have a negative serial number, which Go would refuse.
//
//go:debug x509negativeserial=1
package main

import (
	"os"

	"github.com/docker-sandbox/docker-sandbox/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
