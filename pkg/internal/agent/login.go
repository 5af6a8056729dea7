package agent

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

const (
	// LoginVariable selects another set of logins.
	LoginVariable = "DOCKER_SANDBOX_LOGIN"
	// LoginDir is where an agent's container has the volume with its logins.
	LoginDir = "/sandbox/login"
)

// loginFlow is how an agent logs in.
type loginFlow struct {
	command, flags []string
	// port is the one on localhost to which a browser returns, or 0.
	port int
	// noBrowser are the flags for a login that needs no such port, and noBrowserNeeds is what that login needs.
	noBrowser      []string
	noBrowserNeeds string
	// needs is what an account must have for its login to work, or "".
	needs string
}

// LoginPlan is one run of an agent's login.
type LoginPlan struct {
	Args      []string
	Variables Variables
	Notice    string // for the user, or ""
}

// LoginPort returns the port of localhost to which a browser returns at the end of the agent's login, or 0.
func (a *Adapter) LoginPort() int { return a.login.port }

// PlanLogin returns how a built-in agent logs in. Arguments that the user gave replace the flags of the
// login command, and keep its name. obstacle, if not "", says why no browser can return to LoginPort.
func (a *Adapter) PlanLogin(given []string, obstacle string) LoginPlan {
	flags, notice := a.login.flags, ""
	if a.login.needs != "" {
		notice = fmt.Sprintf("This login needs %s. Without one, set %s.", a.login.needs, a.keys()[0])
	}
	switch {
	case len(given) > 0:
		flags = given
	case obstacle != "" && a.login.port != 0:
		flags, notice = a.login.noBrowser, fmt.Sprintf("As %s, %s", obstacle, a.login.noBrowserNeeds)
	}
	return LoginPlan{Args: slices.Concat(a.login.command, flags), Variables: maps.Clone(a.offline), Notice: notice}
}

// LoginFiles are the files of a login volume, by name. A sandbox may have written anything in them.
type LoginFiles map[string][]byte

// StoredLogin is one account in a login volume.
type StoredLogin struct {
	provider     string // for an agent that has several
	subscription bool   // as against a key that was given to the login
	tokens       []string
}

// Tokens returns the login's secrets.
func (l StoredLogin) Tokens() []string { return l.tokens }

// works is false for a login whose tokens the agent has blanked, after its server refused them.
func (l StoredLogin) works() bool {
	return slices.ContainsFunc(l.tokens, func(token string) bool { return token != "" })
}

func (l StoredLogin) String() string {
	if l.subscription {
		return "its subscription login"
	}
	return "the key stored by its login"
}

// oauthTokens are tokens under OAuth's own names.
type oauthTokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

func (t oauthTokens) login() StoredLogin {
	return StoredLogin{subscription: true, tokens: []string{t.Access, t.Refresh}}
}

// LoginFileNames returns the files that a built-in agent keeps in its login volume.
func (a *Adapter) LoginFileNames() (files []string) {
	home := a.setup(Invocation{})
	for _, file := range slices.AppendSeq(home.Credentials, maps.Keys(home.AccountKeys)) {
		files = append(files, path.Base(file))
	}
	return files
}

// ParseLogins returns the accounts in a built-in agent's login volume, in a fixed order.
func (a *Adapter) ParseLogins(files LoginFiles) []StoredLogin { return a.parseLogins(files) }
