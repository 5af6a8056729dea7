package gitsync

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

func anyOf(patterns ...string) string { return "(?:" + strings.Join(patterns, "|") + ")" }

// preferenceKey matches the settings that say how the user likes git to behave. Any other may
// name a program, a file or a server of the host, or hold a credential.
var preferenceKey = regexp.MustCompile("^" + anyOf(
	`(advice|alias|am|apply|author|color|column|committer|grep|i18n|pretty|pull|rebase|rerere|revert)\..+`,
	`(stash|status|versionsort)\..+`,
	`blame\.(blankboundary|coloring|date|ignorerevsfile|markignoredlines|markunblamablelines|showemail|showroot)`,
	`branch\.(autosetupmerge|autosetuprebase|sort)`,
	`commit\.(cleanup|status|verbose)`,
	`core\.(abbrev|commentchar|commentstring|quotepath|whitespace)`,
	`diff\.(algorithm|colormoved|colormovedws|context|indentheuristic|interhunkcontext|mnemonicprefix|noprefix)`,
	`diff\.(dstprefix|relative|renamelimit|renames|srcprefix|submodule|wordregex|wserrorhighlight)`,
	`diff\..+\.(algorithm|binary|funcname|wordregex|xfuncname)`,
	`log\.(abbrevcommit|date|decorate|follow|graphcolors|mailmap|showroot)`,
	`merge\.(autostash|conflictstyle|directoryrenames|ff|log|renamelimit|renames|renormalize|stat|verbosity)`,
	`trailer\.(.+\.)?(ifexists|ifmissing|key|separators|where)`,
	`clean\.requireforce|format\.(pretty|signoff)|help\.autocorrect|init\.defaultbranch|tag\.sort`,
) + "$")

// programKey matches the settings whose programs change what a commit holds. The group is their name.
var programKey = regexp.MustCompile("^" + anyOf(
	`(filter\..+)\.(?:clean|smudge|process)`, `(merge\..+)\.driver`, `(hook\..+)\.command`,
) + "$")

// credential matches text that may hold one. A variable's name, as in token=$TOKEN, is none.
var credential = regexp.MustCompile("(?i)" + anyOf(
	`https?://[^/\s@$]+@`,
	`://[^/\s@]*:[^/\s@$]+@`,
	`(authorization:\s*(\w+\s+)?|bearer\s+)[\w+/.=-]+(['"]|$|\s+[^$\s])`,
	`(token|secret|passw(or)?d|api[_-]?key)\w*["']?\s*[=:]\s*["']?\w`,
	`--(token|password)\s+["']?\w`,
	`\s(-u|--user)[\s=]*["']?[\w.@-]+:\w`,
	`\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|AKIA)[\w-]{12}`,
	`[a-z0-9]{32}`,
	`hooks\.slack\.com/|/api/webhooks/`,
))

// preferences returns those that the sandbox gets, and the names of what it would miss.
func preferences(host git.Config) (settings map[string]string, leftOut []string) {
	settings = map[string]string{}
	for key, value := range host {
		program := programKey.FindStringSubmatch(key)
		switch {
		case program != nil && strings.HasPrefix(key, "merge.") && value == "true": // the usual way to keep one's own side
			settings[key] = value
		case program != nil:
			if name := strings.Join(program[1:], ""); name != "filter.lfs" && value != "" {
				leftOut = append(leftOut, name)
			}
		case !preferenceKey.MatchString(key) || !worksAnywhere(key, value):
		case credential.MatchString(value):
			leftOut = append(leftOut, key)
		default:
			settings[key] = value
		}
	}
	return settings, slices.Compact(slices.Sorted(slices.Values(leftOut)))
}

// worksAnywhere is false for a value that stops a git which is older than the host's, or lacks its files.
func worksAnywhere(key, value string) bool {
	switch key {
	case "core.commentchar":
		return len(value) == 1 || value == "auto"
	case "core.abbrev":
		return strings.Trim(value, "0123456789") == ""
	case "blame.ignorerevsfile":
		return filepath.IsLocal(value) && !strings.HasPrefix(value, "~")
	}
	return true
}

// fitToVersion replaces the conflict style that git before 2.35 refuses to merge or switch with.
func (r *round) fitToVersion(ctx context.Context, settings map[string]string) (map[string]string, error) {
	const style = "merge.conflictstyle"
	if settings[style] != "zdiff3" {
		return settings, nil
	}
	reply, err := r.session.ask(ctx, "version")
	var major, minor int
	if _, unread := fmt.Sscanf(reply, "git version %d.%d", &major, &minor); unread != nil || major == 2 && minor < 35 {
		settings = maps.Clone(settings)
		settings[style] = "diff3"
	}
	return settings, err
}

// nameLeftOutSettings tells the user of each once.
func (r *round) nameLeftOutSettings() error {
	_, leftOut := preferences(r.Worktree.Config)
	return r.warnOnce("setting", leftOut, func(names []string) string {
		return fmt.Sprintf("git in the sandbox does without %s, since it gets no setting that runs a program of "+
			"the host or may hold a credential; to have one there, set it with `git config` in the postCreate hook",
			text.List(names))
	})
}

// warnOnce warns of those of names that no sync of this sandbox has warned of under that topic.
func (r *round) warnOnce(topic string, names []string, warning func(names []string) string) error {
	var unnamed []string
	for _, name := range names {
		if key := topic + " " + name; !slices.Contains(r.state.Named, key) {
			unnamed, r.state.Named = append(unnamed, name), append(r.state.Named, key)
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	r.result.Warnings = append(r.result.Warnings, warning(unnamed))
	return r.record()
}
