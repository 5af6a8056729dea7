// Command gendocs writes the command reference to docs/reference.
package main

import (
	"log"
	"os"

	clidocstool "github.com/docker/cli-docs-tool"
	"github.com/docker/cli/cli/command"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/cli"
)

const dir = "docs/reference"

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	dockerCLI, err := command.NewDockerCli()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := &cobra.Command{Use: "docker"}
	root.AddCommand(cli.NewRootCommand(dockerCLI))
	docs, err := clidocstool.New(clidocstool.Options{Root: root, SourceDir: dir, TargetDir: dir, Plugin: true})
	if err != nil {
		return err
	}
	return docs.GenMarkdownTree(root)
}
