package swarm

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/company"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// baseConfig returns the configuration that the jobs will read: the base's as the forge has it, with the user's defaults.
func (c *Client) baseConfig(ctx context.Context) (config.Config, error) {
	repo, base := c.Host.Repo, git.RemoteRef(c.Upstream.Remote, c.Upstream.Base)
	shown := c.Upstream.Remote + "/" + c.Upstream.Base
	if tip, err := repo.Resolve(ctx, base); tip == "" {
		return config.Config{}, cmp.Or(err, fmt.Errorf("jobs start from %s, which does not exist; push the base branch", shown))
	}
	user, err := config.LoadUser()
	if err != nil {
		return config.Config{}, err
	}
	var cfg config.Config
	for _, name := range config.FileNames() {
		content, _ := repo.Store(ctx, "cat-file", "blob", base+":"+name).Output()
		if own, _ := os.ReadFile(filepath.Join(repo.Root, name)); strings.ReplaceAll(string(own), "\r", "") != strings.ReplaceAll(content, "\r", "") {
			c.Events.Warn("your %s differs from that of %s, which is the one that the jobs use", name, shown)
		}
		if err := config.Decode([]byte(content), &cfg); err != nil {
			return cfg, fmt.Errorf("%s of %s: %w", name, shown, err)
		}
	}
	return cfg.WithDefaults(user), nil
}

// travelling matches the variables that a job gets unasked: the templates', the proxy's, and those that choose a stack.
var travelling = regexp.MustCompile(`^(SANDBOX_\w+|REPL_\w+|COMPOSE_(FILE|PROFILES|PATH_SEPARATOR)|(?i:(https?|no)_proxy))$`)

// newOrder gathers what the jobs need of this machine. It refuses what a job could not honour.
func (c *Client) newOrder(ctx context.Context, request Request, cfg config.Config) (order swarmjob.Order, err error) {
	chosen, err := agent.Choose(cfg.Agent, request.Agent.Name, request.Agent.Model)
	if err != nil {
		return order, err
	}
	repo, host := c.Host.Repo, agent.ParseVariables(os.Environ())
	order = swarmjob.Order{
		ID: strings.ToLower(rand.Text()), Forge: c.Access, Base: c.Upstream.Base,
		Agent: request.Agent, Task: request.Task, Options: request.Options, Build: request.Build, Share: request.Share,
		Keys: chosen.HostVariables(), Environment: chosen.Preferences(host, nil, false),
		Hidden:      append(cfg.Env.SecretValues(nil), company.Passwords(host)...),
		AuthorName:  cmp.Or(host["GIT_AUTHOR_NAME"], repo.Config["user.name"]),
		AuthorEmail: cmp.Or(host["GIT_AUTHOR_EMAIL"], repo.Config["user.email"]),
	}
	if err := refusal(order, chosen, cfg); err != nil {
		return order, err
	}
	for name, value := range host {
		if travelling.MatchString(name) || slices.Contains(cfg.Env, name) {
			order.Environment[name] = value
		}
	}
	certificates, err := company.LoadCertificates(cfg)
	if err != nil {
		return order, err
	}
	order.Certificates = certificates.PEM()
	if order.UserConfig, err = portableUserConfig(); err != nil {
		return order, err
	}
	if order.Included, err = c.includedFiles(ctx); err != nil {
		return order, err
	}
	return order, c.confirmLeftOut(ctx, request, c.leftOut(ctx, order, chosen, cfg))
}

// refusal returns why no job could do what the user has set up.
func refusal(order swarmjob.Order, chosen *agent.Adapter, cfg config.Config) error {
	for _, name := range cfg.Env {
		if agent.IsKey(name) || slices.Contains(order.Forge.TokenVariables, name) {
			return fmt.Errorf("`env` lists %s, which on a Swarm must reach no sandbox; remove it there, "+
				"or pass a value that sandboxes may have under another name", name)
		}
	}
	hasKey := slices.ContainsFunc(slices.Collect(maps.Keys(order.Keys)), agent.IsKey)
	switch {
	case order.Forge.IsFork:
		return fmt.Errorf("--swarm pushes to %s itself, and your branches go to a fork; run the batch without --swarm", order.Forge.Repo)
	case order.Task.MaxCost > 0 && !chosen.ReportsCost():
		return fmt.Errorf("%s does not report its cost, so --max-cost could not be kept; use --timeout or --iterations", chosen.Name())
	case chosen.IsCustom():
		return nil
	case chosen.UsesCloud(chosen.HostEnvironment(cfg)):
		return fmt.Errorf("%s is set to use a cloud such as Bedrock or Vertex, whose credentials cannot go to a Swarm; turn that off, and set %s",
			chosen.Name(), chosen.KeyNames()[0])
	case !hasKey:
		return fmt.Errorf("a stored login cannot go to a Swarm, so %s needs a key; set %s", chosen.Name(), strings.Join(chosen.KeyNames(), " or "))
	}
	return nil
}

// leftOut names what a local batch would have, and the jobs can do without.
func (c *Client) leftOut(ctx context.Context, order swarmjob.Order, chosen *agent.Adapter, cfg config.Config) (left []string) {
	repo := c.Host.Repo
	if !chosen.IsCustom() {
		if bundle, _ := chosen.UserSetup(cfg.User.Bring, repo.Root, agent.Invocation{}); bundle.Summary() != "" {
			left = append(left, "your own set-up of "+chosen.Name()+" (`bring`)")
		}
	}
	if len(cfg.User.Bring.Files) > 0 {
		left = append(left, "the files of `bring.files`")
	}
	if cfg.User.Notify != nil {
		left = append(left, "notifications (`notify`)")
	}
	if repo.Signs() {
		left = append(left, "the signing of commits (commit.gpgsign)")
	}
	_, missing := os.Stat(filepath.Join(repo.Root, ".env"))
	if _, travels := order.Included[".env"]; missing == nil && !travels {
		if tracked, _ := repo.Tracks(ctx, ".env"); !tracked {
			left = append(left, ".env, which .worktreeinclude does not list")
		}
	}
	return left
}

func (c *Client) confirmLeftOut(ctx context.Context, request Request, left []string) error {
	if len(left) == 0 {
		return nil
	}
	c.Events.Say("The jobs will be without:\n%s", text.Indent(strings.Join(left, "\n")))
	if request.Yes {
		return nil
	}
	return event.Confirm(ctx, c.Asker, event.Question{ID: "swarm-left-out", Text: "Submit them anyway?", Flag: "-y"})
}

// portableUserConfig returns config.yaml without the keys that are about this machine.
func portableUserConfig() ([]byte, error) {
	file, err := config.UserFile()
	if err != nil {
		return nil, err
	}
	content, err := config.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var keys map[string]yaml.Node
	if err := cmp.Or(err, yaml.Unmarshal(content, &keys)); err != nil {
		return nil, err
	}
	for _, key := range []string{"worktrees", "bring", "notify", "certificates", "swarm"} {
		delete(keys, key)
	}
	if len(keys) == 0 {
		return nil, nil
	}
	for key, value := range keys {
		keys[key] = *withoutAliases(&value)
	}
	return yaml.Marshal(keys)
}

// withoutAliases is for a node whose anchors may be in a key that is left out. LoadUser has limited its size.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return withoutAliases(node.Alias)
	}
	plain := *node
	plain.Anchor, plain.Content = "", nil
	for _, child := range node.Content {
		plain.Content = append(plain.Content, withoutAliases(child))
	}
	return &plain
}

// maxIncluded keeps a large file from being read only to be refused, in bytes.
const maxIncluded = 500 << 10

func (c *Client) includedFiles(ctx context.Context) (map[string]swarmjob.File, error) {
	included, err := c.Host.Included(ctx)
	if err != nil {
		return nil, err
	}
	files, size := map[string]swarmjob.File{}, int64(0)
	for _, name := range included {
		path := filepath.Join(c.Host.Repo.Root, name)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if size += info.Size(); size > maxIncluded {
			return nil, fmt.Errorf("the files of .worktreeinclude travel in a Swarm secret, and with %s they are over its 500 KB; list fewer", name)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[name] = swarmjob.File{Mode: info.Mode().Perm(), Content: content}
	}
	return files, nil
}
