// Command docker-sandbox is the `docker sandbox` CLI plugin.
package main

import (
	"os"

	"github.com/docker-sandbox/docker-sandbox/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
