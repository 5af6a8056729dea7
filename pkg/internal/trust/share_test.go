package trust_test

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
)

func TestAServiceReachesTheHostOnlyOnTheUsersWord(t *testing.T) {
	t.Parallel()
	const refusal = `service "proxy" reaches the host, through devices, privileged; pass --share proxy` + "\n" +
		"Or list it in sandbox.yaml: under `share` to allow it, or under `exclude` to leave it out"
	proxy, both := []string{"proxy"}, []string{"devices", "privileged"}
	yes, no := map[string]int{"share": sandboxtest.Yes}, map[string]int{"share": sandboxtest.No}
	for name, c := range map[string]struct {
		earlier           trust.HostAccess // approved by another start
		damaged           bool
		request           trust.ShareRequest
		answers           map[string]int
		refusal           string
		asked, remembered bool
	}{
		"no word":                  {refusal: refusal},
		"nobody to ask":            {request: trust.ShareRequest{MayAsk: true}, refusal: refusal},
		"--yes is not a word":      {answers: yes, refusal: refusal},
		"yes":                      {request: trust.ShareRequest{MayAsk: true}, answers: yes, asked: true, remembered: true},
		"no":                       {request: trust.ShareRequest{MayAsk: true}, answers: no, asked: true, refusal: "cancelled"},
		"--share":                  {request: trust.ShareRequest{InFlags: proxy, MayAsk: true}, answers: no, remembered: true},
		"--share of another":       {request: trust.ShareRequest{InFlags: []string{"app"}}, refusal: refusal},
		"--share of no service":    {request: trust.ShareRequest{InFlags: []string{"prxy"}}, refusal: `no service "prxy"; the services are app, proxy`},
		"sandbox.yaml":             {request: trust.ShareRequest{InConfig: proxy}},
		"approved before":          {earlier: trust.HostAccess{"proxy": both}, remembered: true},
		"approved with more ways":  {earlier: trust.HostAccess{"proxy": {"devices", "pid: host", "privileged"}}, remembered: true},
		"approved with fewer ways": {earlier: trust.HostAccess{"proxy": {"devices"}}, refusal: refusal},
		"another was approved":     {earlier: trust.HostAccess{"app": both}, refusal: refusal},
		"the approval is damaged":  {earlier: trust.HostAccess{"proxy": both}, damaged: true, refusal: refusal},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, nil)
			ledger, services := w.Operations().Trust, []string{"app", "proxy"}
			earlier := trust.ShareRequest{Needed: c.earlier, Services: services, InFlags: services}
			assert.NilError(t, ledger.ConfirmShares(t.Context(), earlier))
			if c.damaged {
				w.Repo.Write(".git/sandbox/shared.json", "{")
			}

			w.User.Answers = c.answers
			c.request.Needed, c.request.Services = trust.HostAccess{"proxy": both}, services
			assertRefusal(t, ledger.ConfirmShares(t.Context(), c.request), c.refusal)
			assert.Equal(t, len(w.User.Asked) > 0, c.asked)
			if c.asked {
				assert.Check(t, cmp.Contains(w.Said(), `"proxy" reaches the host, through devices, privileged`))
			}

			later := ledger.ConfirmShares(t.Context(), trust.ShareRequest{Needed: c.request.Needed})
			assert.Equal(t, later == nil, c.remembered)
		})
	}
}
