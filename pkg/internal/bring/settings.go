package bring

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// settings are the values that one settings file gets.
type settings struct {
	SettingsFile
	seed   string
	values map[key]any
}

// readSettings returns the host's documents for a settings file, in order.
func (c *collector) readSettings(file SettingsFile) (documents []object, readable bool) {
	readable = true
	for _, name := range append([]string{file.Path}, file.Others...) {
		content, err := readText(c.hostPath(name), maxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var document object
		if err == nil {
			document, err = parse(name, content)
		}
		if err != nil {
			c.fault(c.hostPath(name), fmt.Errorf("%w; correct the file", withoutPath(err)))
			readable = false
			continue
		}
		documents = append(documents, document)
	}
	return documents, readable
}

// Variables returns the environment that the user's settings give the agent on the host. Nothing is brought by this.
func Variables(layout Layout) map[string]string {
	values := map[string]string{}
	c, err := newCollector(config.Bring{})
	if err != nil {
		return values
	}
	c.layout = layout
	for _, file := range layout.Settings {
		if file.Variables == "" {
			continue
		}
		documents, _ := c.readSettings(file) // bringing them reports a fault
		for _, document := range documents {
			table, _ := dotted(file.Variables).in(document).(object)
			for name, value := range table {
				values[name] = fmt.Sprint(value)
			}
		}
	}
	return values
}

// addSettings returns what it has added, for Bundle.Brought.
func (c *collector) addSettings(repository string) (brought []string) {
	var tokens []string
	var count int
	var hasHooks bool
	wantsAny := c.wanted.AgentSetup() || bool(c.wanted.Hooks) || len(c.wanted.MCP) > 0
	for _, file := range c.layout.Settings {
		var documents []object
		readable := true
		if wantsAny {
			documents, readable = c.readSettings(file)
		}
		chosen := settings{SettingsFile: file, seed: c.layout.Seeds[file.Path], values: map[key]any{}}
		for _, document := range documents {
			tokens = append(tokens, tokensIn(document)...)
			count += c.chooseHarmless(chosen, document)
			hasHooks = c.chooseHooks(chosen, document) || hasHooks
			c.chooseServers(chosen, document, repository)
			c.noteOtherKeys(file, document)
		}
		if readable { // or else the sandbox keeps what it has
			c.settings = append(c.settings, chosen)
		}
	}
	c.tokens = secret.NewSet(slices.DeleteFunc(tokens,
		func(token string) bool { return slices.Contains(c.Secrets, token) })...)
	for _, chosen := range c.settings {
		for _, at := range slices.Sorted(maps.Keys(chosen.values)) {
			chosen.values[at] = mapStrings("", chosen.values[at], func(_, value string) string {
				value = c.tokens.Hide(strings.ReplaceAll(c.inSandbox(value), filepath.ToSlash(c.home)+"/",
					names.HomeDir+"/"))
				if !strings.HasPrefix(at.String(), "permission") { // a file that is denied is not wanted
					c.addNamedFiles(value)
				}
				return value
			})
		}
	}
	if count > 0 {
		brought = append(brought, text.Count(count, "setting"))
	}
	if hasHooks {
		brought = append(brought, "hooks")
	}
	for _, name := range c.Servers {
		brought = append(brought, "MCP server "+name)
	}
	return brought
}

var (
	tokenName = regexp.MustCompile(`(?i)authorization|apikey|api-key|cookie`)
	// notToken matches a number, a path, or the name of the variable that has the token.
	notToken = regexp.MustCompile(`^(\d+|[A-Z_]+|[~/$].*|\{(env|file):.*)$`)
)

// tokensIn returns the values whose keys suggest a secret.
func tokensIn(value any) (tokens []string) {
	mapStrings("", value, func(name, text string) string {
		token := strings.TrimPrefix(text, "Bearer ")
		if (secret.LooksSecret(name) || tokenName.MatchString(name)) && !notToken.MatchString(token) {
			tokens = append(tokens, token)
		}
		return text
	})
	return tokens
}

func (c *collector) chooseHarmless(chosen settings, document object) (count int) {
	if !c.wanted.AgentSetup() {
		return 0
	}
	before := len(chosen.values)
	for _, name := range chosen.Harmless {
		if value := dotted(name).in(document); value != nil {
			chosen.values[dotted(name)] = value
		}
	}
	variables, _ := dotted(chosen.Variables).in(document).(object)
	var others []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if chosen.HarmlessVariable(name) {
			chosen.values[dotted(chosen.Variables).child(name)] = variables[name]
		} else if chosen.HostVariable == nil || !chosen.HostVariable(name) {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		c.leaveOut(Omission{
			What: "variables of your settings (" + strings.Join(others, ", ") + ")",
			How:  "export those that the agent needs, and list them under `env` in your " + config.UserFileName,
		})
	}
	if listed := dotted(chosen.FileNames).in(document); listed != nil {
		chosen.values[dotted(chosen.FileNames)] = c.addInstructionFiles(listed)
	}
	return len(chosen.values) - before
}

// addInstructionFiles returns the user's names for instruction files, with the one that has our briefing.
func (c *collector) addInstructionFiles(listed any) (all []any) {
	own := path.Base(c.layout.Instructions)
	mapStrings("", listed, func(_, name string) string {
		if name != own {
			all = append(all, name)
			c.layout.Folders = append(slices.Clip(c.layout.Folders),
				Folder{Path: path.Join(c.layout.Dir, path.Base(name))})
		}
		return name
	})
	return append(all, own)
}

func (c *collector) chooseHooks(chosen settings, document object) (found bool) {
	for _, name := range chosen.Hooks {
		value := dotted(name).in(document)
		switch {
		case value == nil:
		case !bool(c.wanted.Hooks):
			c.leaveOut(hooksOmission)
		default:
			chosen.values[dotted(name)], found = value, true
		}
	}
	return found
}

func (c *collector) chooseServers(chosen settings, document object, repository string) {
	tables := []key{dotted(chosen.Servers)}
	if chosen.Projects != "" {
		tables = append(tables, dotted(chosen.Projects).child(filepath.ToSlash(repository)).child(chosen.Servers))
	}
	for _, table := range tables {
		servers, _ := table.in(document).(object)
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			if c.wantsServer(name) {
				chosen.values[dotted(chosen.Servers).child(name)] = servers[name]
				c.Secrets = append(c.Secrets, tokensIn(servers[name])...)
			}
		}
	}
}

// wantsServer notes an MCP server as brought or left out.
func (c *collector) wantsServer(name string) bool {
	if !slices.Contains(c.wanted.MCP, name) {
		c.leaveOut(Omission{What: "MCP server " + name, How: "list it under bring.mcp in your " + config.UserFileName})
		return false
	}
	if !slices.Contains(c.Servers, name) {
		c.Servers = append(c.Servers, name)
	}
	return true
}

func (c *collector) noteOtherKeys(file SettingsFile, document object) {
	if file.IsState {
		return
	}
	known := slices.Concat(file.Harmless, file.Hooks, []string{file.Variables, file.Servers, file.FileNames, "$schema"})
	if others := otherKeys(document, "", known); len(others) > 0 {
		c.leaveOut(Omission{
			What: "other settings (" + strings.Join(others, ", ") + ")", IsMinor: true,
			How: "they may hold tokens or refer to this machine; set them in the sandbox",
		})
	}
}

// otherKeys returns the dotted keys of a table that are not known, and hold none that is.
func otherKeys(table object, prefix string, known []string) (others []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		full := prefix + name
		inner, isTable := table[name].(object)
		switch {
		case slices.Contains(known, full):
		case isTable && slices.ContainsFunc(known, func(other string) bool { return strings.HasPrefix(other, full+".") }):
			others = append(others, otherKeys(inner, full+".", known)...)
		default:
			others = append(others, full)
		}
	}
	return others
}

// ownFile matches a path below the home folder, in a command or a setting.
var ownFile = regexp.MustCompile(`(?:~|\$HOME|\$\{HOME\}|` + names.HomeDir + `)"?/([^\s"';|&<>)}]+)|\{file:\./([^}]+)\}`)

// addNamedFiles adds the scripts and prompts in the agent's folder that a setting names.
func (c *collector) addNamedFiles(value string) {
	for _, match := range ownFile.FindAllStringSubmatch(value, -1) {
		name := path.Clean(match[1])
		if match[2] != "" {
			name = path.Join(c.layout.Dir, match[2])
		}
		isScript := slices.Contains([]string{"", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb"},
			path.Ext(name))
		isWanted := path.Ext(name) == ".md" || match[2] != "" && path.Ext(name) == ".txt" ||
			isScript && bool(c.wanted.Hooks)
		if !isWanted || !strings.HasPrefix(name, c.layout.Dir+"/") || name == c.layout.Instructions {
			continue
		}
		source := c.hostPath(name)
		if info, err := os.Stat(source); err == nil && !info.IsDir() && !c.isPassedOver(source) {
			c.addTree(source, name, c.layout.Dir)
		}
	}
}
