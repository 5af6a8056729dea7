package sandbox

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// approvals are the ways to reach the host that the user has allowed each service.
type approvals map[string][]string

// confirmShares lets a service reach the host only on the user's word. That word
// is remembered for the repository, and covers only the ways that were shown.
func (l *launch) confirmShares(ctx context.Context) error {
	reaches := l.model.HostAccess()
	for _, name := range l.options.Share {
		if _, known := l.generated.Services[name]; !known {
			return fmt.Errorf("--share: there is no service %q; the services are %s", name, strings.Join(l.generated.ServiceNames(), ", "))
		}
	}
	file := filepath.Join(l.Repo.CommonDir, "sandbox", "shared.json")
	approved, _, err := store.ReadOrSetAside[approvals](file, l.warn)
	if err != nil {
		return err
	}
	maps.DeleteFunc(reaches, func(name string, ways []string) bool {
		return slices.Contains(l.config.Share, name) || !slices.ContainsFunc(ways, func(way string) bool { return !slices.Contains(approved[name], way) })
	})
	var refused []string
	for _, name := range slices.Sorted(maps.Keys(reaches)) {
		finding := fmt.Sprintf("service %q reaches the host, through %s", name, strings.Join(reaches[name], ", "))
		if slices.Contains(l.options.Share, name) {
			continue
		}
		if l.options.Yes || !l.Asker.CanAsk() {
			refused = append(refused, fmt.Sprintf("%s; pass --share %s", finding, text.Quote(name)))
			continue
		}
		l.Events.Say("The %s.\n`exclude` in %s would leave it out.", finding, config.FileName)
		if err := event.Confirm(ctx, l.Asker, event.Question{ID: "share", Text: "Start it anyway, now and from now on?", Flag: "--share"}); err != nil {
			return err
		}
	}
	if len(refused) > 0 {
		return fmt.Errorf("%s\nOr list it in %s: under `share` to allow it, or under `exclude` to leave it out", strings.Join(refused, "\n"), config.FileName)
	}
	if len(reaches) == 0 {
		return nil
	}
	return store.Update(ctx, file, func(all *approvals) error {
		if *all == nil {
			*all = approvals{}
		}
		maps.Copy(*all, reaches)
		return nil
	})
}
