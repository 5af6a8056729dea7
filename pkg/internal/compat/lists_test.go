package compat

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/cli"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/check"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/issues"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
)

func TestCompatibleCommandsAndFlags(t *testing.T) {
	AssertListKept(t, "commands", commandLines(cli.NewRootCommand(nil)))
}

func commandLines(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	lines := []string{path}
	for _, alias := range cmd.Aliases {
		lines = append(lines, path+" has the alias "+alias)
	}
	addFlag := func(flag *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s, by default %q", path, flag.Name, flag.Value.Type(), flag.DefValue))
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s --%s has the shorthand -%s", path, flag.Name, flag.Shorthand))
		}
	}
	cmd.LocalFlags().VisitAll(addFlag)
	cmd.InheritedFlags().VisitAll(addFlag)
	for _, sub := range cmd.Commands() {
		lines = append(lines, commandLines(sub)...)
	}
	return lines
}

// The summary that run prints has a private type, so pkg/cli checks it.
func TestCompatibleJSONOutput(t *testing.T) {
	var lines []string
	for command, fields := range map[string][]string{
		"list":              Fields[inventory.Info]("json"),
		"inspect":           Fields[inventory.Details]("json"),
		"network log":       Fields[gateway.Request]("json"),
		"run --issue":       Fields[issues.Outcome]("json"),
		"check":             Fields[check.Report]("json"),
		"scenario coverage": Fields[check.Entry]("json"),
		"scenario list":     Fields[check.Listing]("json"),
		"scenario run":      Fields[scenario.Verdict]("json"),
	} {
		for _, field := range fields {
			lines = append(lines, command+": "+field)
		}
	}
	AssertListKept(t, "json-output", lines)
}

func TestCompatibleConfigKeys(t *testing.T) {
	AssertListKept(t, "config-keys", Fields[config.Config]("yaml"))
}

// The types of sync.json, scenario.json and publish.json are checked in their own packages.
func TestCompatibleStoredFiles(t *testing.T) {
	AssertFileKept[state.Record](t, "state.json")
	AssertFileKept[[]gateway.Request](t, "network.json")
}

func TestCompatibleGoAPI(t *testing.T) {
	sources, err := filepath.Glob("../../cli/*.go")
	assert.NilError(t, err)
	var lines []string
	for _, source := range sources {
		if strings.HasSuffix(source, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		assert.NilError(t, err)
		ast.FileExports(file)
		for _, declaration := range file.Decls {
			lines = append(lines, exportLines(declaration)...)
		}
	}
	AssertListKept(t, "go-api", lines)
}

// exportLines describes a declaration from which the private names have been removed.
func exportLines(declaration ast.Decl) (lines []string) {
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		name := d.Name.Name
		if d.Recv != nil {
			name = strings.TrimPrefix(typeList(d.Recv), "*") + "." + name
		}
		if token.IsExported(name) {
			lines = append(lines, fmt.Sprintf("func %s(%s) (%s)", name, typeList(d.Type.Params), typeList(d.Type.Results)))
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.TypeSpec:
				lines = append(lines, "type "+s.Name.Name+" "+types.ExprString(s.Type))
			case *ast.ValueSpec:
				for _, name := range s.Names {
					lines = append(lines, d.Tok.String()+" "+name.Name)
				}
			}
		}
	}
	return lines
}

// typeList leaves out the parameters' names, on which no caller depends.
func typeList(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var names []string
	for _, field := range fields.List {
		for range max(len(field.Names), 1) {
			names = append(names, types.ExprString(field.Type))
		}
	}
	return strings.Join(names, ", ")
}
