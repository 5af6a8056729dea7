package start

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/consts"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/address"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// redirectFiles points our copies of the user's files at this sandbox, and stores the variables that `env` prints.
func (a *attempt) redirectFiles(ctx context.Context) error {
	record, tree, placement := a.sandbox.Record(), a.link.Tree(), a.generated.placement
	book := placement.Addresses.Since(record.Addresses)
	if record.OwnsWorktree() && !record.IsOfFirstRelease() {
		if err := tree.CopyIncluded(record.NewIncludes); err != nil {
			return err
		}
		if err := tree.RewriteIncluded(ctx, a.plan.checkout, book); err != nil {
			return err
		}
	}
	hasMoved := len(book.Routes) > len(placement.Addresses.Routes)
	if hasMoved && record.Mode == config.Copy && !record.IncludesDue && len(placement.Included) > 0 {
		a.events.Warn("the workspace's copy of %s still has the earlier ports; `docker sandbox port %s` prints the new ones",
			text.List(slices.Sorted(maps.Keys(placement.Included))), text.Quote(record.Branch))
	}
	var envFiles [][]byte
	for _, file := range a.plan.model.EnvFiles {
		content, _ := os.ReadFile(file) // it has just been loaded
		envFiles = append(envFiles, content)
	}
	variables := project.HostVariables(a.plan.model, placement, envFiles)
	variables[consts.ComposeProjectName], variables[consts.ComposeFilePath] = record.Project, record.HostComposeFile()
	if err := store.Write(record.HostVariablesFile(), variables); err != nil {
		return err
	}
	return a.sandbox.Update(ctx, func(record *state.Record) { record.Addresses = placement.Addresses })
}

// mentionUnredirected lists what still leads to the user's own stack, or to something else on their machine.
func (a *attempt) mentionUnredirected(ctx context.Context) {
	record, model, placement := a.sandbox.Record(), a.plan.model, a.generated.placement
	book := placement.Addresses
	left := project.Unredirected(model, placement, a.generated.project)
	elsewhere := map[string][]int{}
	var files map[string][]byte
	if !record.InMainCheckout() && len(book.Routes)+len(model.OwnPorts)+len(record.Included) > 0 {
		files, _ = a.link.Tree().Settings(ctx, a.plan.checkout) // a list is not worth a failed start
	}
	var fromMain []string
	for name, fallback := range placement.MissingPaths {
		if fallback == definition.UseMainCheckout {
			fromMain = append(fromMain, name)
		}
	}
	for _, contents := range []map[string][]byte{files, worktree.ReadSettings(os.DirFS(model.Root), fromMain)} {
		for name, content := range contents {
			ports := book.PortsInFile(content)
			if own := project.LeadsToOwnStack(model, book, slices.Concat(ports, book.ImpliedPorts(content))); len(own) > 0 {
				left[name] = own
			}
			ports = slices.DeleteFunc(ports, func(port int) bool {
				isPort := func(route address.Route) bool { return route.Published == port || route.Original == port }
				return slices.ContainsFunc(book.Routes, isPort) || slices.Contains(model.OwnPorts, port)
			})
			if len(ports) > 0 && slices.Contains(record.Included, name) {
				elsewhere[name] = ports
			}
		}
	}
	if len(left) > 0 {
		a.events.Warn("from the host or a browser, these addresses still lead to your own stack:\n%s\n%s", describePorts(left), waysRound(record))
	}
	if len(elsewhere) > 0 {
		a.events.Say("These addresses are of no service of the sandbox, so on the host they lead to whatever you run there:\n%s\n"+
			"List an app that is started in the workspace under `workspace.ports` in %s.", describePorts(elsewhere), config.FileName)
	}
}

func waysRound(record state.Record) string {
	if record.IsOfFirstRelease() {
		return "This sandbox keeps the addresses that it began with; a new one redirects more. `docker sandbox env " +
			text.Quote(record.Branch) + "` prints the right ones."
	}
	return "Set them from `docker sandbox env " + text.Quote(record.Branch) + "`, or in an ignored file that " + worktree.IncludeFile +
		" lists, whose copy is rewritten;\nor take the stack's own ports with --original-ports. `network.keep` marks a variable as meant so."
}

// describePorts gives ports and no values, which may hold passwords.
func describePorts(byPlace map[string][]int) string {
	const shown = 12
	var lines []string
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		var addresses []string
		for _, port := range byPlace[place] {
			addresses = append(addresses, fmt.Sprint("localhost:", port))
		}
		lines = append(lines, place+": "+text.List(addresses))
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("and %d more", len(byPlace)-shown))
	}
	return text.Indent(strings.Join(lines, "\n"))
}
