package address

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"
)

// MaxFileSize is the largest file in which addresses are looked for, in bytes.
const MaxFileSize = 1 << 20

// line is one line of a settings file. If it sets a variable, its text is before + value + after.
type line struct {
	text                 string
	name                 string
	before, value, after string
	// resolved is the value with the file's other variables put in.
	resolved string
}

var assignment = regexp.MustCompile(
	`^(?s)([ \t\x{feff}]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*["']?)([^\r\n]*?)(["']?,?(?:[ \t]+#[^\r\n]*|[ \t]*)[\r\n]*)$`)

var lineEnd = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n|$)`)

// parse reads an env file, and any other settings as far as they have a name and a value on a line.
func parse(content []byte) (lines []line) {
	values := map[string]string{}
	lookUp := func(name string) (string, bool) {
		value, found := values[name]
		return value, found
	}
	for _, text := range lineEnd.FindAllString(string(content), -1) {
		l := line{text: text}
		if match := assignment.FindStringSubmatch(text); match != nil {
			l.before, l.name, l.value, l.after = match[1], match[2], match[3], match[4]
			l.resolved = l.value
			if !strings.HasSuffix(l.before, "'") && strings.Count(l.value, "$") < 20 {
				resolved, err := template.SubstituteWithOptions(l.value, lookUp, template.WithoutLogging)
				if err == nil && len(resolved) < 4096 { // variables that repeat each other would fill the memory
					l.resolved = resolved
				}
			}
			values[l.name] = l.resolved
		}
		lines = append(lines, l)
	}
	return lines
}

func (l line) isComment() bool {
	text := strings.TrimLeft(l.text, " \t\ufeff")
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, "//")
}

func isText(content []byte) bool {
	return len(content) <= MaxFileSize && !bytes.Contains(content, []byte{0})
}

// Pair is a host and a port that a file gives apart, such as DB_HOST=localhost and DB_PORT=5432.
type Pair struct {
	HostName, PortName string
	Port               int
}

var (
	hostName  = regexp.MustCompile(`(?i)^(.*?)(?:host|hostname|server|addr|address)$`)
	wholeHost = regexp.MustCompile(`(?i)^(?:::1|` + hostPattern + `)$`)
)

// IsLocal reports whether host names the user's own machine.
func IsLocal(host string) bool { return wholeHost.MatchString(host) }

// Pairs returns the file's pairs whose host is the user's machine.
func Pairs(content []byte) []Pair { return pairsOf(parse(content)) }

func pairsOf(lines []line) (pairs []Pair) {
	byName := map[string][]line{}
	for _, l := range lines {
		byName[strings.ToUpper(l.name)] = append(byName[strings.ToUpper(l.name)], l)
	}
	for _, host := range lines {
		match := hostName.FindStringSubmatch(host.name)
		if match == nil || !IsLocal(host.resolved) || saysWhereToListen(host.name) {
			continue
		}
		key := strings.ToUpper(match[1]) + "PORT"
		for _, l := range byName[key] {
			if port, err := strconv.Atoi(l.resolved); err == nil {
				pairs = append(pairs, Pair{HostName: host.name, PortName: l.name, Port: port})
			}
		}
		delete(byName, key)
	}
	return pairs
}

// RewriteFile returns a settings file with the addresses of the user's own stack replaced. All else
// stays byte for byte, and each line stays in its place.
func (b Book) RewriteFile(content []byte) []byte {
	if !isText(content) {
		return content
	}
	var out []byte
	for _, l := range b.rewriteLines(parse(content), Anyone) {
		out = append(out, l.text...)
	}
	return out
}

func (b Book) rewriteLines(lines []line, user User) []line {
	pairs := pairsOf(lines)
	lines = slices.Clone(lines)
	for i, l := range lines {
		switch {
		case l.isComment():
		case l.name == "":
			lines[i].text, _ = b.Rewrite("", l.text, user)
		default:
			lines[i].value, lines[i].resolved = b.rewriteValue(l, pairs, user)
			lines[i].text = l.before + lines[i].value + l.after
		}
	}
	return lines
}

func (b Book) rewriteValue(l line, pairs []Pair, user User) (value, resolved string) {
	for _, pair := range pairs {
		route, ours := b.Route(pair.Port)
		// The pair of a web server is as likely to say where it listens.
		isForClients := ours && route.Scheme == "" && !b.leavesAlone(pair.HostName) && !b.leavesAlone(pair.PortName)
		if isForClients && pair.PortName == l.name && l.resolved == strconv.Itoa(pair.Port) {
			return strconv.Itoa(route.Published), strconv.Itoa(route.Published)
		}
	}
	value, inValue := b.Rewrite(l.name, l.value, user)
	resolved, inResolved := b.Rewrite(l.name, l.resolved, user)
	if len(inValue) < len(inResolved) && joinedAddress.MatchString(l.value) {
		return replaceJoined(l.value, resolved), resolved
	}
	return value, resolved
}

const (
	anyVariable = `\$(?:\w+|\{[^}]*\})`
	// portInVariable matches localhost:$PORT.
	portInVariable = `(?:` + hostPattern + `):` + anyVariable
	// hostInVariable matches $HOST:5432 and ${HOST}:${DB_PORT}.
	hostInVariable = anyVariable + `:(?:\d+|\$\w*PORT\w*|\$\{\w*PORT[^}]*\})`
)

// joinedAddress matches an address whose host or port is a variable.
var joinedAddress = regexp.MustCompile(`(?i)(?:` + portInVariable + `|` + hostInVariable + `)`)

// replaceJoined puts the addresses of resolved in place of those in value, whose other variables stay.
func replaceJoined(value, resolved string) string {
	found := find(resolved)
	if len(joinedAddress.FindAllString(value, -1)) != len(found) {
		return resolved
	}
	return joinedAddress.ReplaceAllStringFunc(value, func(string) string {
		m := found[0]
		found = found[1:]
		return resolved[m.hostStart:m.portEnd]
	})
}

// Variables returns those of an env file's variables that the book changes, with their new values.
func (b Book) Variables(content []byte, user User) map[string]string {
	changed := map[string]string{}
	if !isText(content) {
		return changed
	}
	lines := parse(content)
	for i, l := range b.rewriteLines(lines, user) {
		delete(changed, l.name) // the last line wins
		if l.resolved != lines[i].resolved {
			changed[l.name] = l.resolved
		}
	}
	return changed
}

// Restore undoes RewriteFile in the lines of a copy that nobody has edited since.
func (b Book) Restore(copied, original []byte) []byte {
	if !isText(copied) || !isText(original) || len(copied) == 0 {
		return copied
	}
	lines := parse(original)
	originals := map[string]string{}
	for i, l := range b.rewriteLines(lines, Anyone) {
		originals[strings.TrimRight(l.text, "\r\n")] = strings.TrimRight(lines[i].text, "\r\n")
	}
	var out []byte
	for _, l := range parse(copied) {
		text := strings.TrimRight(l.text, "\r\n")
		if was, found := originals[text]; found {
			l.text = was + l.text[len(text):]
		}
		out = append(out, l.text...)
	}
	return out
}

// PortsInFile returns the ports of the user's machine that a settings file leads to, sorted.
func (b Book) PortsInFile(content []byte) (ports []int) {
	if !isText(content) {
		return nil
	}
	lines := parse(content)
	for _, l := range lines {
		if l.name != "" {
			ports = append(ports, b.Ports(l.name, l.resolved)...)
		} else if !l.isComment() {
			ports = append(ports, b.Ports("", l.text)...)
		}
	}
	for _, pair := range pairsOf(lines) {
		if !b.leavesAlone(pair.HostName) && !b.leavesAlone(pair.PortName) {
			ports = append(ports, pair.Port)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}

// databasePorts are the ports that clients take when a file gives only a database's host.
var databasePorts = []struct {
	name  *regexp.Regexp
	ports []int
}{
	{regexp.MustCompile(`(?i)^(PG|POSTGRES)`), []int{5432}},
	{regexp.MustCompile(`(?i)^(MYSQL|MARIADB)`), []int{3306}},
	{regexp.MustCompile(`(?i)^REDIS`), []int{6379}},
	{regexp.MustCompile(`(?i)^MONGO`), []int{27017}},
	{regexp.MustCompile(`(?i)^(DB|DATABASE)[_.]|^host(name)?$`), []int{5432, 3306}},
}

// ImpliedPorts returns the ports that a file may lead to by naming a database's host and no port.
func (b Book) ImpliedPorts(content []byte) (ports []int) {
	if !isText(content) {
		return nil
	}
	lines := parse(content)
	pairs := pairsOf(lines)
	for _, l := range lines {
		hasPort := slices.ContainsFunc(pairs, func(pair Pair) bool { return pair.HostName == l.name })
		// HOST in an env file is where the app listens.
		if l.name == "HOST" || l.name == "HOSTNAME" || !hostName.MatchString(l.name) || !IsLocal(l.resolved) || hasPort || b.leavesAlone(l.name) {
			continue
		}
		for _, usual := range databasePorts {
			if usual.name.MatchString(l.name) {
				ports = append(ports, usual.ports...)
			}
		}
	}
	return ports
}
