package e2e

import (
	"cmp"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

// The agent here is a script that treats its login file as one of the real agents does.
func TestTheLauncherGuardsTheSharedLogin(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	container := u.run("docker", "run", "--detach", "--network", "none", "--init", nodeImage(), "sleep", "600")
	t.Cleanup(func() { u.try("docker", "rm", "--force", container) })
	source, err := filepath.Abs("../compose-templates/agent")
	assert.NilError(t, err)
	u.run("docker", "cp", source, container+":/agent")

	const (
		current  = `{"access_token":"a2","refresh_token":"r2","expiry_date":2000}`
		older    = `{"access_token":"a1","refresh_token":"r1","expiry_date":1000}`
		newer    = `{"access_token":"a3","refresh_token":"r3","expiry_date":3000}`
		blanked  = `{"access_token":"a3","refresh_token":"","expiry_date":3000}`
		asFile   = `{"credentials": [".agent/auth.json"]}`
		asLogin  = `{"credentials": [".agent/auth.json"], "isNewLogin": true}`
		asKeys   = `{"accountKeys": {".agent/auth.json": ["access_token", "refresh_token", "expiry_date"]}}`
		launcher = `rm -rf /sandbox "$HOME"; mkdir -p /sandbox/login "$HOME/.agent"; cd "$HOME/.agent"
echo "$1" >/sandbox/login/auth.json; echo "$2" >/sandbox/setup.json; eval "$3"
node /agent/launch.js /sandbox/setup.json sh -ec "$4"
cat /sandbox/login/auth.json || echo gone`
	)
	save := func(content string) string { return "echo '" + content + "' >new; mv new auth.json" }
	for name, c := range map[string]struct{ setup, before, agent, want string }{
		"a refresh":                     {agent: save(newer), want: newer},
		"a refresh in place":            {agent: "echo '" + newer + "' >auth.json", want: newer},
		"a refused refresh":             {agent: save(blanked), want: current},
		"an older login":                {agent: save(older), want: current},
		"no tokens":                     {agent: save("{}"), want: current},
		"half a file":                   {agent: save(`{"access_`), want: current},
		"left by a killed agent":        {before: save(newer), want: newer},
		"an older one, left likewise":   {before: save(older), agent: "grep -q r2 auth.json", want: current},
		"the login command":             {setup: asLogin, agent: save(older), want: older},
		"a logout":                      {agent: "rm auth.json", want: "gone"},
		"the folder is cleared":         {agent: "rm ./*", want: current},
		"keys: a new login":             {setup: asKeys, agent: save(newer), want: newer},
		"keys: a damaged file":          {setup: asKeys, agent: save("{"), want: current},
		"keys: a newer login elsewhere": {setup: asKeys, agent: save(older) + "; cd /sandbox/login; " + save(newer), want: newer},
		"keys: a logout elsewhere": {
			setup: asKeys, before: save(current) + "; echo {} >/sandbox/login/auth.json", agent: "if grep r2 auth.json; then exit 1; fi", want: "{}",
		},
	} {
		result := u.try("docker", "exec", "--env", "HOME=/tmp/home", container, "sh", "-ec", launcher, "sh", current, cmp.Or(c.setup, asFile), c.before, c.agent)
		assert.Check(t, result.Stdout() == c.want || result.Stdout() == c.want+"\n", "%s: %s", name, result)
	}
}
