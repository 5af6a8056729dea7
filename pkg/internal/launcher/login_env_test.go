package launcher

import (
	"testing"

	"gotest.tools/v3/assert"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

func TestTheLoginGetsTheProxyAndEnvButNoKey(t *testing.T) {
	t.Setenv("TENANT", "shop")
	t.Setenv("ANTHROPIC_API_KEY", "key")
	variables := map[string]string{"HTTP_PROXY": "proxy:1", "HTTPS_PROXY": "proxy:2", "NO_PROXY": "*"}
	proxy, err := company.ParseProxy(func(name string) string { return variables[name] })
	assert.NilError(t, err)

	env := config.Env{"TENANT", "NOT_SET_ANYWHERE", "ANTHROPIC_API_KEY", "HTTP_PROXY="}
	assert.DeepEqual(t, loginEnvironment(proxy, env), []string{
		"HTTPS_PROXY=http://proxy:2", "HTTP_PROXY=", "NO_PROXY=*", "TENANT=shop", "https_proxy=http://proxy:2", "no_proxy=*",
	})
}
