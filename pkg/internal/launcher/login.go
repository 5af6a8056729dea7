package launcher

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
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

var loginName = regexp.MustCompile(`^[A-Za-z0-9-]{0,60}$`)

// loginVolume names the volume with user's credentials for an agent.
func loginVolume(chosen *agent.Adapter, user names.User) (string, error) {
	name := os.Getenv(agent.LoginVariable)
	if !loginName.MatchString(name) {
		return "", fmt.Errorf("%s is %q; use at most 60 letters, digits and hyphens", agent.LoginVariable, name)
	}
	volume := fmt.Sprintf("login-%s-%d-%s", chosen.Name(), user.UID, name)
	return names.GlobalVolume(strings.TrimSuffix(volume, "-")), nil
}

// LoginEngine is what Login asks of an engine.
type LoginEngine interface {
	ImageBuilder
	Proxy(ctx context.Context) (company.Proxy, error)
	Access(ctx context.Context) (engine.Access, error)
	EnsureSharedVolume(ctx context.Context, name string) error
	Run(ctx context.Context, container engine.OneOff) error
	pipeEngine
}

// Login runs the agent's own login, with any process.Args, outside any sandbox.
// What it stores is then in force in every sandbox on that engine.
func Login(
	ctx context.Context, e LoginEngine, events event.Reporter, chosen *agent.Adapter, cfg config.Config,
	process engine.Process,
) error {
	if chosen.IsCustom() {
		return fmt.Errorf("agent.command has no login; list its key under `env` in %s, or name an agent", config.FileName)
	}
	proxy, err := e.Proxy(ctx)
	if err != nil {
		return err
	}
	if proxy.LeftOut != "" {
		events.Warning(proxy.LeftOut)
	}
	process.Env = append(loginEnvironment(proxy, cfg.Env), process.Env...)
	image, err := ensureImage(ctx, e, chosen, layerOptions{config: cfg})
	if err != nil {
		return err
	}
	access, err := e.Access(ctx)
	if err != nil {
		return err
	}
	browser := listenForBrowser(chosen)
	defer browser.close()
	plan := chosen.PlanLogin(process.Args, browser.obstacle)
	if plan.Notice != "" {
		events.Say("%s", plan.Notice)
	}
	process.Args = plan.Args
	// It gets no key, which would make the agent think that it is logged in.
	how := agent.Invocation{IsLogin: true, Variables: plan.Variables}
	container, err := newContainer(ctx, e, chosen, access.User, how, process)
	if err != nil {
		return err
	}
	container.Alongside = func(ctx context.Context, id string) { browser.forward(ctx, e, id) }
	container.Image = image
	container.Env = append(container.Env, "HOME="+names.HomeDir)
	return e.Run(ctx, container)
}

// Logins is what all the sessions of one command share. They decide by the logins
// that the first one found, so a batch does not turn to a key when its login expires.
type Logins struct {
	Events event.Reporter // the user's, where a session's may go to a log

	mu     sync.Mutex
	isRead bool
	stored []agent.StoredLogin
	said   []string
}

func (l *Logins) readOnce(read func() ([]agent.StoredLogin, error)) (_ []agent.StoredLogin, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.isRead {
		l.stored, err = read()
		l.isRead = err == nil
	}
	return l.stored, err
}

func (l *Logins) sayOnce(notice string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if notice != "" && !slices.Contains(l.said, notice) {
		l.said = append(l.said, notice)
		l.Events.Say("%s", notice)
	}
}

// chooseCredentials decides what the agent pays with, and tells the user.
func (s *Session) chooseCredentials(ctx context.Context, shared *Logins, keys, inherited agent.Variables) (err error) {
	s.secretValues = append(agent.SecretValues(s.config.Env, inherited), keys.Secrets()...)
	var logins []agent.StoredLogin
	if !s.Agent.IsCustom() && keys == nil {
		logins, err = shared.readOnce(func() ([]agent.StoredLogin, error) { return s.readLogins(ctx) })
		if err != nil {
			return err
		}
	}
	s.noteLogins(logins)
	if s.transport, err = company.HTTPTransport(s.config); err != nil {
		return err
	}
	host, contained := s.Agent.HostEnvironment(s.config), s.Link.Record().Contained()
	switch {
	case keys != nil:
		s.credentials, err = s.Agent.KeysOnHost(s.Agent.ChooseCredentials(agent.CredentialSources{Host: keys, Workspace: inherited}))
		s.credentials.Notice = "" // its advice is for the user's own machine
	case s.Agent.UsesCloud(host):
		sources := agent.CloudSources{Host: host, Workspace: inherited, Transport: s.transport}
		s.credentials, err = s.Agent.CloudCredentials(ctx, sources)
	default:
		host = agent.ParseVariables(os.Environ()) // the preferences in the agent's settings are brought with them
		sources := agent.CredentialSources{Host: s.Agent.HostVariables(), Workspace: inherited, Logins: logins}
		s.credentials, err = s.Agent.ThroughHost(s.Agent.ChooseCredentials(sources), contained)
	}
	if err != nil {
		return err
	}
	maps.Copy(s.credentials.Variables, s.Agent.Preferences(host, inherited, contained))
	shared.sayOnce(s.credentials.Notice)
	return nil
}

// noteLogins keeps the logins as the latest seen, and hides their tokens from now on.
func (s *Session) noteLogins(logins []agent.StoredLogin) {
	s.logins = logins
	for _, login := range logins {
		s.secretValues = append(s.secretValues, login.Tokens()...)
	}
	s.secrets = secret.NewSet(s.secretValues...)
}

func (s *Session) readLogins(ctx context.Context) ([]agent.StoredLogin, error) {
	record := s.Link.Record()
	volume, err := loginVolume(s.Agent, record.User)
	if err != nil {
		return nil, err
	}
	if err := s.engine.EnsureSharedVolume(ctx, volume); err != nil {
		return nil, err
	}
	files, err := s.engine.ReadVolume(ctx, engine.VolumeFiles{
		Volume: volume, Names: s.Agent.LoginFileNames(), Limit: maxLoginFile, Image: s.image, Project: record.Project,
	})
	if err != nil {
		return nil, err
	}
	return s.Agent.ParseLogins(files), nil
}

// loginRetries is what one prompt has spent on other agents' use of the login.
type loginRetries struct {
	renewals  int
	busySince time.Time
}

// shouldRetryLogin reports, after any wait, whether err came only from sharing the login with other agents.
func (s *Session) shouldRetryLogin(ctx context.Context, err error, retries *loginRetries) bool {
	switch {
	case agent.IsFailure(err, agent.FailureLoginBusy):
		if retries.busySince.IsZero() {
			retries.busySince = time.Now()
			s.events.Say("Another %s holds the login's lock; trying again for at most %s", s.Agent.Name(), lockTime)
		}
		return time.Since(retries.busySince) < lockTime && deadline.Sleep(ctx, lockPause) == nil
	case agent.IsFailure(err, agent.FailureLogin) && retries.renewals < maxRenewals && s.loginWasRenewed(ctx):
		retries.renewals++
		s.events.Say("The login of %s was renewed meanwhile; trying again", s.Agent.Name())
		return true
	}
	return false
}

// loginWasRenewed reports whether an agent that was refused has new tokens to try. A refresh token
// works only once, so of several agents that present it at the same moment, all but one are refused.
func (s *Session) loginWasRenewed(ctx context.Context) bool {
	inUse := s.credentials.UseSubscription
	if !slices.ContainsFunc(s.logins, inUse) {
		return false
	}
	defer s.events.Step("Waiting at most %s, in case another agent is renewing the login", renewalTime)()
	for end := time.Now().Add(renewalTime); time.Now().Before(end); {
		logins, err := s.readLogins(ctx)
		if err != nil || !slices.ContainsFunc(logins, inUse) {
			return false
		}
		if !reflect.DeepEqual(logins, s.logins) {
			s.noteLogins(logins)
			return true
		}
		if deadline.Sleep(ctx, time.Second) != nil {
			return false
		}
	}
	return false
}
