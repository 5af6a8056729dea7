package agent

import (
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
