package doctor

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

func TestReportIsFitForStrangers(t *testing.T) {
	environment := []string{"NPM_TOKEN=npm_0123456789", "EDITOR=visual-editor"}
	hide := forStrangers(environment, "/Users/ada", engine.Endpoint{Host: "ssh://ada@build.example.com:2222"})
	for text, want := range map[string]string{
		"npm said npm_0123456789 is bad":        "npm said " + secret.Mark + " is bad",
		"proxy http://ada:p@ss@proxy:3128/a@b":  "proxy http://proxy:3128/a@b",
		"at ssh://ada@build.example.com:2222":   "at ssh://REMOTE:2222",
		"ssh -l ada@build.example.com":          "ssh -l REMOTE",
		"/Users/ada/shop, by the visual-editor": "~/shop, by the visual-editor",
	} {
		assert.Check(t, hide(text) == want, "%q became %q", text, hide(text))
	}
}
