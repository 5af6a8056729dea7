package trust_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandboxtest"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/trust"
)

func TestWhichStackIsAdopted(t *testing.T) {
	t.Parallel()
	const (
		ambiguous = "could be [compose.yaml] or [compose.dev.yaml]; set `compose` to one of these"
		stack     = "services: {app: {image: app}}"
	)
	one, two := files{"compose.yaml": stack}, files{"compose.yaml": stack, "compose.dev.yaml": "services: {dev: {image: dev}}"}
	second := map[string]int{"stack": 1}
	for name, c := range map[string]struct {
		files         files
		config        config.Config
		answers       map[string]int
		mayAsk        bool
		want, refusal string
		questions     int
	}{
		"none":                  {},
		"the only one":          {files: one, answers: second, mayAsk: true, want: "compose.yaml"},
		"named in sandbox.yaml": {files: two, config: config.Config{Compose: &config.List{"own.yaml"}}, want: "own.yaml"},
		"left to COMPOSE_FILE":  {files: two, config: config.Config{Variables: map[string]string{"COMPOSE_FILE": "own.yaml"}}},
		"nobody to ask":         {files: two, mayAsk: true, refusal: ambiguous},
		"--yes does not choose": {files: two, answers: second, refusal: ambiguous},
		"asked once":            {files: two, answers: second, mayAsk: true, want: "compose.dev.yaml", questions: 1},
		"cancelled":             {files: two, answers: map[string]int{"stack": sandboxtest.No}, mayAsk: true, refusal: "cancelled", questions: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := sandboxtest.New(t, c.files)
			w.User.Answers = c.answers
			for range 2 {
				_, cfg, err := w.Operations().Trust.Choose(t.Context(), state.Record{}, c.config, trust.ChoiceRequest{MayAsk: c.mayAsk})
				assertRefusal(t, err, c.refusal)
				chosen := ""
				if cfg.Compose != nil {
					chosen = strings.Join(*cfg.Compose, " ")
				}
				assert.Equal(t, chosen, c.want)
			}
			assert.Equal(t, len(w.User.Asked), c.questions)
		})
	}
}
