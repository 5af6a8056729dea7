package agent

import (
	"context"
	"errors"
	"maps"
	"path"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
)

const (
	// maxLoginFile is how much of a file in the login volume is read, in bytes.
	maxLoginFile = 1 << 20
	// renewalTime is how long another agent gets to store the tokens that it has just been granted.
	renewalTime = 30 * time.Second
	// maxRenewals is how often one prompt starts again because the login has changed.
	maxRenewals = 2
	// lockTime outlasts the lock of a Claude that was killed during a refresh, which expires after a minute.
	lockTime  = 3 * time.Minute
	lockPause = 5 * time.Second
)

// loginFiles are the files of a login volume, by name. A sandbox may have written anything in them.
type loginFiles map[string][]byte

// oauthTokens are tokens under OAuth's own names.
type oauthTokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

func (t oauthTokens) login() storedLogin {
	return storedLogin{subscription: true, tokens: []string{t.Access, t.Refresh}}
}

// commandLogins is what all the sessions of one command share. They decide by the logins
// that the first one found, so a batch does not turn to a key when its login expires.
type commandLogins struct {
	console event.Reporter // the user's, where a session's may be a log

	mu     sync.Mutex
	read   bool
	logins []storedLogin
	said   []string
}

func (c *commandLogins) get(read func() ([]storedLogin, error)) (_ []storedLogin, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.read {
		c.logins, err = read()
		c.read = err == nil
	}
	return c.logins, err
}

func (c *commandLogins) sayOnce(notice string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if notice != "" && !slices.Contains(c.said, notice) {
		c.said = append(c.said, notice)
		c.console.Say("%s", notice)
	}
}

// prepareCredentials decides what the agent pays with, and tells the user.
func (s *Session) prepareCredentials(ctx context.Context, workspace variables) error {
	s.secretValues = secretValues(s.config.Env, workspace)
	var logins []storedLogin
	if s.command == nil {
		var err error
		if logins, err = s.shared.get(func() ([]storedLogin, error) { return s.readLogins(ctx) }); err != nil {
			return err
		}
	}
	s.noteLogins(logins)
	s.credentials = s.chooseCredentials(credentialSources{host: s.hostVariables(), workspace: workspace, logins: logins})
	s.shared.sayOnce(s.credentials.notice)
	return nil
}

// noteLogins keeps the logins as the latest seen, and hides their tokens from now on.
func (s *Session) noteLogins(logins []storedLogin) {
	s.logins = logins
	for _, login := range logins {
		s.secretValues = append(s.secretValues, login.tokens...)
	}
	s.secrets = secret.NewSet(s.secretValues...)
}

func (s *Session) readLogins(ctx context.Context) ([]storedLogin, error) {
	volume, err := s.loginVolume(s.Sandbox.User)
	if err != nil {
		return nil, err
	}
	if err := s.engine.EnsureSharedVolume(ctx, volume); err != nil {
		return nil, err
	}
	wanted := engine.VolumeFiles{Volume: volume, Limit: maxLoginFile, Image: s.image, Project: s.Sandbox.Project}
	setup := s.setup(invocation{})
	for _, name := range slices.AppendSeq(setup.Credentials, maps.Keys(setup.AccountKeys)) {
		wanted.Names = append(wanted.Names, path.Base(name))
	}
	files, err := s.engine.ReadVolume(ctx, wanted)
	if err != nil {
		return nil, err
	}
	return s.parseLogins(files), nil
}

// loginRetries is what one prompt has spent on other agents' use of the login.
type loginRetries struct {
	renewals  int
	busySince time.Time
}

// shouldRetryLogin reports, after any wait, whether err came only from sharing the login with other agents.
func (s *Session) shouldRetryLogin(ctx context.Context, err error, retries *loginRetries) bool {
	problem, failed := errors.AsType[*failure](err)
	switch {
	case failed && problem.kind == failureLoginBusy:
		if retries.busySince.IsZero() {
			retries.busySince = time.Now()
			s.Sandbox.Events.Say("Another %s holds the login's lock; trying again for at most %s", s.name, lockTime)
		}
		return time.Since(retries.busySince) < lockTime && sleep(ctx, lockPause) == nil
	case failed && problem.kind == failureLogin && retries.renewals < maxRenewals && s.loginWasRenewed(ctx):
		retries.renewals++
		s.Sandbox.Events.Say("The login of %s was renewed meanwhile; trying again", s.name)
		return true
	}
	return false
}

// loginWasRenewed reports whether an agent that was refused has new tokens to try. A refresh token
// works only once, so of several agents that present it at the same moment, all but one are refused.
func (s *Session) loginWasRenewed(ctx context.Context) bool {
	inUse := func(login storedLogin) bool {
		return login.subscription && login.works() && slices.Contains(s.credentials.loggedIn, login.provider)
	}
	if !slices.ContainsFunc(s.logins, inUse) {
		return false
	}
	defer s.Sandbox.Events.Step("Waiting at most %s, in case another agent is renewing the login", renewalTime)()
	for deadline := time.Now().Add(renewalTime); time.Now().Before(deadline); {
		logins, err := s.readLogins(ctx)
		if err != nil || !slices.ContainsFunc(logins, inUse) {
			return false
		}
		if !reflect.DeepEqual(logins, s.logins) {
			s.noteLogins(logins)
			return true
		}
		if sleep(ctx, time.Second) != nil {
			return false
		}
	}
	return false
}
