package trust

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// HostAccess is the ways in which each service reaches the host.
type HostAccess map[string][]string

// ShareRequest is what a start needs the user's word for, and the word that it has already.
type ShareRequest struct {
	Needed   HostAccess
	Services []string // all of the project's
	InConfig []string // under `share` in sandbox.yaml
	InFlags  []string // from --share
	MayAsk   bool
}

// unapproved returns the services that sandbox.yaml does not share, and that have a way which was not approved before.
func (r ShareRequest) unapproved(approved HostAccess) HostAccess {
	open := HostAccess{}
	for name, ways := range r.Needed {
		isNew := func(way string) bool { return !slices.Contains(approved[name], way) }
		if !slices.Contains(r.InConfig, name) && slices.ContainsFunc(ways, isNew) {
			open[name] = ways
		}
	}
	return open
}

// ConfirmShares lets a service reach the host only on the user's word. That word
// is remembered for the repository, and covers only the ways that were shown.
func (l *Ledger) ConfirmShares(ctx context.Context, request ShareRequest) error {
	for _, name := range request.InFlags {
		if !slices.Contains(request.Services, name) {
			return fmt.Errorf("--share: there is no service %q; the services are %s", name, strings.Join(request.Services, ", "))
		}
	}
	file := l.file("shared.json")
	approved, _, err := store.ReadOrSetAside[HostAccess](file, l.Events.Warning)
	if err != nil {
		return err
	}
	open := request.unapproved(approved)
	if len(open) == 0 {
		return nil
	}
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(open)) {
		if slices.Contains(request.InFlags, name) {
			continue
		}
		finding := fmt.Sprintf("service %q reaches the host, through %s", name, strings.Join(open[name], ", "))
		if !request.MayAsk || !l.Asker.CanAsk() {
			refused = append(refused, fmt.Sprintf("%s; pass --share %s", finding, text.Quote(name)))
			continue
		}
		l.Events.Say("The %s.\n`exclude` in %s would leave it out.", finding, config.FileName)
		question := event.Question{ID: "share", Text: "Start it anyway, now and from now on?", Flag: "--share"}
		if err := event.Confirm(ctx, l.Asker, question); err != nil {
			return err
		}
	}
	if len(refused) > 0 {
		return fmt.Errorf("%s\nOr list it in %s: under `share` to allow it, or under `exclude` to leave it out",
			strings.Join(refused, "\n"), config.FileName)
	}
	return store.Update(ctx, file, func(all *HostAccess) error {
		if *all == nil {
			*all = HostAccess{}
		}
		maps.Copy(*all, open)
		return nil
	})
}

// Shared returns a test of whether the user has allowed a service some ways to the host, before or by flags, which names services.
func (l *Ledger) Shared(flags []string) func(service string, ways []string) bool {
	return func(service string, ways []string) bool {
		approved, _, _ := store.Read[HostAccess](l.file("shared.json")) // ConfirmShares reports a damaged file
		return slices.Contains(flags, service) || len(ShareRequest{Needed: HostAccess{service: ways}}.unapproved(approved)) == 0
	}
}
