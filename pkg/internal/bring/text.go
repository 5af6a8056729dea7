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
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
)

// maxInstructions is the limit on that file, in bytes.
const maxInstructions = 1 << 20

// readText reads a file of the host, however its editor encoded it.
func readText(source string, limit int64) (string, error) {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > limit:
		return "", fmt.Errorf("it is larger than the limit of %d MB; shorten it", limit>>20)
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	return text, err
}

func (c *collector) addInstructions() {
	for _, name := range c.layout.InstructionSources {
		text, err := readText(c.hostPath(name), maxInstructions)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.fault(c.hostPath(name), withoutPath(err))
		}
		if strings.TrimSpace(text) != "" {
			c.instructions = strings.ReplaceAll(c.tokens.Hide(c.inSandbox(c.addImports(name, text))), "\r\n", "\n")
			c.Brought = append(c.Brought, "instructions")
			return
		}
	}
}

// importLine matches @notes.md, by which instructions take in another file.
var importLine = regexp.MustCompile(`(?:^|\s)@(\S+\.(?:md|markdown|txt))\b`)

// addImports adds the files that the text of name imports, and returns that text with the paths that they have inside.
func (c *collector) addImports(name, text string) string {
	for _, match := range importLine.FindAllStringSubmatch(text, -1) {
		typed := match[1]
		imported, isInHome := strings.CutPrefix(typed, "~/")
		switch {
		case filepath.IsAbs(typed):
			if imported, isInHome = c.nameOf(typed); isInHome {
				text = strings.ReplaceAll(text, "@"+typed, "@~/"+imported)
			}
		case !isInHome:
			imported, isInHome = path.Join(path.Dir(name), typed), true
		}
		imported = path.Clean(imported)
		if _, isAdded := c.files[imported]; isAdded || imported == c.layout.Instructions {
			continue
		}
		if !isInHome || !filepath.IsLocal(imported) {
			c.leaveOut(Omission{What: "@" + typed, How: "move that file below your home folder"})
			continue
		}
		if _, err := os.Stat(c.hostPath(imported)); err != nil ||
			c.addTree(c.hostPath(imported), imported, c.layout.Dir) == 0 {
			continue
		}
		added := c.files[imported]
		added.content = []byte(c.addImports(imported, string(added.content)))
		c.files[imported] = added
	}
	return text
}

// nameOf is the reverse of hostPath.
func (c *collector) nameOf(source string) (name string, isInHome bool) {
	if below, found := fspath.Below(c.hostPath(c.layout.Dir), source); found {
		return path.Join(c.layout.Dir, below), true
	}
	return fspath.Below(c.home, source)
}

// adapt makes one of the agent's files fit for a sandbox. A skill or subagent can have hooks and MCP servers of its own.
func (c *collector) adapt(name string, content []byte) []byte {
	if !utf8.Valid(content) {
		return content
	}
	text := c.inSandbox(string(content))
	switch {
	case path.Ext(name) == ".md":
		text = c.filterFrontMatter(strings.TrimPrefix(text, "\ufeff"))
	case path.Ext(name) == ".toml" && path.Base(path.Dir(name)) == "agents":
		text = c.filterSubagent(text)
	case strings.HasPrefix(text, "#!"):
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return []byte(c.tokens.Hide(text))
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A---[ \t]*\r?\n.*?\n---`)
	// programKey matches such a key with its value. Front matter is often not valid YAML as a whole.
	programKey = regexp.MustCompile(`(?m)^["']?(hooks|mcpServers|mcp_servers)["']?[ \t]*:.*\n(?:(?:[ \t#\]}].*|- .*|\r)?\n)*`)
)

func (c *collector) filterFrontMatter(text string) string {
	head := frontMatter.FindString(text)
	return programKey.ReplaceAllStringFunc(head, func(entry string) string {
		var parsed object
		_ = yaml.Unmarshal([]byte(entry), &parsed) // what cannot be parsed has no name that was asked for
		if key := programKey.FindStringSubmatch(entry)[1]; c.allows(key, parsed[key]) {
			return entry
		}
		return ""
	}) + text[len(head):]
}

func (c *collector) filterSubagent(text string) string {
	var parsed object
	if toml.Unmarshal([]byte(text), &parsed) != nil {
		return text // the agent will refuse it too
	}
	keys := len(parsed)
	maps.DeleteFunc(parsed, func(key string, value any) bool {
		return (key == "hooks" || key == "mcp_servers") && !c.allows(key, value)
	})
	if len(parsed) == keys {
		return text
	}
	filtered, _ := toml.Marshal(parsed) // it came from TOML
	return string(filtered)
}

// allows reports whether the user has asked for a file's hooks, or for all of its MCP servers.
func (c *collector) allows(key string, value any) bool {
	if key == "hooks" {
		if !c.wanted.Hooks {
			c.leaveOut(hooksOmission)
		}
		return bool(c.wanted.Hooks)
	}
	entries, isList := value.([]any)
	if !isList {
		entries = []any{value}
	}
	allowed := value != nil
	for _, entry := range entries {
		servers, _ := entry.(object) // a bare name only refers to a server
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			allowed = c.wantsServer(name) && allowed
		}
	}
	return allowed
}
