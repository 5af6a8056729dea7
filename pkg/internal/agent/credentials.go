package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

// CredentialSources are all that an agent could pay with.
type CredentialSources struct {
	Host      Variables
	Workspace Variables // which the agent's container inherits
	Logins    []StoredLogin
}

// Credentials are what an agent is given, so that it uses the right one for each API.
type Credentials struct {
	Variables Variables      // the host's, without the keys that lost
	Unset     []string       // the workspace's keys that lost
	Notice    string         // tells the user what is in use; empty if the agent has no credential
	Routes    []tunnel.Route // the APIs that it calls through the host

	cloudAdvice string   // how to mend the credentials of the cloud in use; "" without one
	loggedIn    []string // the providers for which a stored login is in use
	keys        []string // the variables in use
	unusedKeys  []string // the variables that are set and not in use
}

// UseSubscription reports whether login is a working subscription that the agent pays with.
func (c Credentials) UseSubscription(login StoredLogin) bool {
	return login.subscription && login.works() && slices.Contains(c.loggedIn, login.provider)
}

// apiChoice is the credential for one API.
type apiChoice struct {
	key       string // the variable in use; empty for the stored login
	what      string // its name for the user; empty if there is no credential
	losers    []string
	otherwise string // how to choose another
}

const chooseNoLogin = "set " + LoginVariable + " to an unused name"

// ChooseCredentials decides what the agent pays with. Left to themselves, most agents prefer
// an exported key to a subscription, and the user pays by the token without knowing it.
func (a *Adapter) ChooseCredentials(sources CredentialSources) Credentials {
	chosen := Credentials{Variables: maps.Clone(sources.Host)}
	var uses, advice, lostToLogin []string
	record := func(provider string, choice apiChoice) {
		if choice.key != "" {
			chosen.keys = append(chosen.keys, choice.key)
		} else {
			chosen.loggedIn = append(chosen.loggedIn, provider)
		}
		uses = append(uses, strings.TrimSuffix(choice.what+" for "+provider, " for "))
		if choice.otherwise != "" && !slices.Contains(advice, choice.otherwise) {
			advice = append(advice, choice.otherwise)
		}
	}
	for _, api := range a.apis {
		choice := a.chooseFor(api, sources)
		if choice.what != "" {
			record(api.provider, choice)
		}
		if choice.key == "" && len(choice.losers) > 0 {
			lostToLogin = append(lostToLogin, choice.losers[0])
		}
		for _, name := range choice.losers {
			chosen.unusedKeys = append(chosen.unusedKeys, name)
			delete(chosen.Variables, name)
			if a.readsFromWorkspace(name, sources) {
				chosen.Unset = append(chosen.Unset, name)
			}
		}
	}
	for _, login := range sources.Logins {
		if login.works() && !slices.ContainsFunc(a.apis, func(api api) bool { return api.provider == login.provider }) {
			record(login.provider, apiChoice{what: login.String()})
		}
	}
	if len(lostToLogin) > 0 {
		advice = append(advice, fmt.Sprintf("to use %s instead, %s", strings.Join(lostToLogin, " and "), chooseNoLogin))
	}
	if len(uses) > 1 {
		advice = append(advice, "--model PROVIDER/MODEL chooses the provider")
	}
	if len(uses) > 0 {
		chosen.Notice = strings.Join(append([]string{a.name + " uses " + strings.Join(uses, ", ")}, advice...), "; ")
	}
	return chosen
}

func (a *Adapter) readsFromWorkspace(name string, sources CredentialSources) bool {
	return sources.Workspace[name] != "" && !slices.Contains(a.ignoredKeys, name)
}

// setKeys returns the keys for api that the agent would see, the host's first.
func (a *Adapter) setKeys(api api, sources CredentialSources) []string {
	var fromHost, fromWorkspace []string
	for _, name := range api.keys {
		if sources.Host[name] != "" {
			fromHost = append(fromHost, name)
		} else if a.readsFromWorkspace(name, sources) {
			fromWorkspace = append(fromWorkspace, name)
		}
	}
	return append(fromHost, fromWorkspace...)
}

func (a *Adapter) chooseFor(api api, sources CredentialSources) apiChoice {
	keys := a.setKeys(api, sources)
	var login StoredLogin
	at := slices.IndexFunc(sources.Logins, func(l StoredLogin) bool { return l.provider == api.provider })
	if at >= 0 {
		login = sources.Logins[at]
	}
	moved := cmp.Or(sources.Host[api.address], sources.Workspace[api.address]) != ""

	switch {
	case moved && slices.Contains(keys, api.proxyKey):
		// This key exists only for someone else's server, which must not be sent the subscription's token.
		choice := apiChoice{key: api.proxyKey, what: api.proxyKey + " at " + api.address}
		if login.works() || slices.Contains(keys, api.subscriptionKey) {
			choice.otherwise = "to use your subscription or login instead, unset both"
		}
		return choice
	case slices.Contains(keys, api.subscriptionKey):
		return subscriptionByKey(api.subscriptionKey, keys, login)
	case login.works():
		return apiChoice{what: login.String(), losers: keys}
	case len(keys) == 0:
		return apiChoice{}
	case at >= 0:
		return apiChoice{key: keys[0], what: keys[0] + ", as its login has expired", otherwise: a.subscribeAdvice()}
	case len(sources.Logins) == 0:
		return apiChoice{key: keys[0], what: keys[0], otherwise: a.subscribeAdvice()}
	}
	return apiChoice{key: keys[0], what: keys[0]}
}

func (a *Adapter) subscribeAdvice() string {
	return fmt.Sprintf("to use a subscription instead, run `docker sandbox login %s`", a.name)
}

// subscriptionByKey is the choice of a subscription's token that is one of the exported keys.
func subscriptionByKey(name string, keys []string, login StoredLogin) apiChoice {
	choice := apiChoice{key: name, what: "the subscription in " + name}
	choice.losers = slices.DeleteFunc(keys, func(key string) bool { return key == name })
	switch {
	case len(choice.losers) > 0 && login.works():
		choice.otherwise = fmt.Sprintf("to use %s instead, unset %s and %s", choice.losers[0], name, chooseNoLogin)
	case len(choice.losers) > 0:
		choice.otherwise = fmt.Sprintf("to use %s instead, unset %s", choice.losers[0], name)
	case login.works():
		choice.otherwise = fmt.Sprintf("to use %s instead, unset %s", login, name)
	}
	return choice
}

// LoginHint says how to mend the credentials after the API has refused them.
func (a *Adapter) LoginHint(c Credentials) string {
	login := fmt.Sprintf("run `docker sandbox login %s`", a.name)
	if a.login.needs != "" {
		login += " (which needs " + a.login.needs + ")"
	}
	switch {
	case c.cloudAdvice != "":
		return c.cloudAdvice
	case len(c.keys) > 0:
		return fmt.Sprintf("correct %s, or unset it and %s", strings.Join(c.keys, " or "), login)
	case len(c.unusedKeys) > 0:
		return fmt.Sprintf("%s or, to use %s, %s", login, c.unusedKeys[0], chooseNoLogin)
	case len(c.loggedIn) > 0:
		return login
	}
	return fmt.Sprintf("%s, or set %s", login, a.keys()[0])
}
