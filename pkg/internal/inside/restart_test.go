package inside

import (
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

func TestWhichImagesASandboxMayRebuild(t *testing.T) {
	saved := &types.Project{Services: types.Services{
		"app":    {Name: "app", Image: "app", Build: &types.BuildConfig{}},
		"worker": {Name: "worker", Image: "app"},
		"db":     {Name: "db", Image: "postgres"},
		"repl":   {Name: "repl", Image: "repl", Build: &types.BuildConfig{Labels: types.Labels{names.LabelGlobal: "true"}}},
		"twin":   {Name: "twin", Image: "twin", Build: &types.BuildConfig{}},
		"proxy":  {Name: "proxy", Image: "twin"},
	}}
	for name, c := range map[string]struct{ services, builders, refusal string }{
		"its own":                   {services: "app", builders: "app"},
		"another service's":         {services: "worker", builders: "app"},
		"a pulled one":              {services: "db"},
		"a template's":              {services: "repl"},
		"one that reaches the host": {services: "app twin", refusal: `"twin" is for a service that reaches the host, so only the user may rebuild it`},
	} {
		t.Run(name, func(t *testing.T) {
			builders, err := toRebuild(saved, strings.Fields(c.services), []string{"proxy"})
			if c.refusal == "" {
				assert.NilError(t, err)
			} else {
				assert.ErrorContains(t, err, c.refusal)
			}
			assert.Equal(t, strings.Join(builders, " "), c.builders)
		})
	}
}
