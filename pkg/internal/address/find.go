// Package address finds the addresses of the user's own machine in text, and leads those of
// their Compose stack to one sandbox.
package address

import (
	"regexp"
	"strconv"
	"strings"
)

// The names of the user's machine that need handling of their own.
const (
	localhost = "localhost"
	loopback  = "127.0.0.1"
	// dockerHost is how a container reaches the ports that the host publishes.
	dockerHost = "host.docker.internal"
)

// mention is one address of the user's machine in a text.
type mention struct {
	scheme string // in lower case, or ""
	host   string
	port   int

	// These are offsets in the text. A port that the scheme implies is the empty range after the host.
	hostStart, hostEnd int
	portStart, portEnd int
}

const hostPattern = `(?:[\w-]+\.)*localhost|127\.0\.0\.1|\[::1\]|host\.docker\.internal`

var (
	// inURL also matches a host with a port and no scheme.
	inURL = regexp.MustCompile(`(?i)(?:\b([a-z][a-z0-9+.-]*)://(?:[^\s/@'",]*@)?)?(` + hostPattern + `)(?::(\d{1,5}))?`)
	// inWords matches a connection string, as of libpq or ADO.NET, and the options of a database's client.
	inWords = regexp.MustCompile(`(?i)(?:\b(?:host|server|data source)[= ]\s*(?:tcp:)?|\B-h ?)(` + hostPattern + `)` +
		`(?:,|(?:[; ]+[\w ]+=[^;\s]*)*?[; ]+(?:-{0,2}port[= ]|-p ?))(\d{1,5})\b`)
	// listenOption matches the end of a text after which an address says where to listen.
	listenOption = regexp.MustCompile(`(?i)(?:^|\s)(?:-b|-S|--?(?:bind|listen|inspect)[\w-]*|runserver)[ =]["']?(?:\w+://)?$`)
)

// schemePorts are the ports that a URL may leave out.
var schemePorts = map[string]int{
	"http": 80, "ws": 80, "https": 443, "wss": 443,
	"postgres": 5432, "postgresql": 5432, "postgis": 5432, "ecto": 5432, "mysql": 3306, "mysql2": 3306, "mariadb": 3306,
	"redis": 6379, "rediss": 6379, "valkey": 6379, "mongodb": 27017, "amqp": 5672, "smtp": 25, "nats": 4222, "mqtt": 1883,
	"bolt": 7687, "neo4j": 7687, "ldap": 389, "memcached": 11211, "sqlserver": 1433, "mssql": 1433,
}

// find returns the addresses in text that a program would connect to. Those of inWords come last.
func find(text string) (found []mention) {
	for _, at := range inURL.FindAllStringSubmatchIndex(text, -1) {
		m := mention{host: text[at[4]:at[5]], hostStart: at[4], hostEnd: at[5], portStart: at[5], portEnd: at[5]}
		if at[2] >= 0 {
			m.scheme, _, _ = strings.Cut(strings.ToLower(text[at[2]:at[3]]), "+") // as in postgresql+psycopg
		}
		m.port = schemePorts[m.scheme]
		if at[6] >= 0 {
			m.portStart, m.portEnd = at[6], at[7]
			m.port, _ = strconv.Atoi(text[m.portStart:m.portEnd])
		}
		if m.port != 0 && m.standsAlone(text) && !listenOption.MatchString(text[max(m.hostStart-60, 0):m.hostStart]) {
			found = append(found, m)
		}
	}
	for _, at := range inWords.FindAllStringSubmatchIndex(text, -1) {
		m := mention{host: text[at[2]:at[3]], hostStart: at[2], hostEnd: at[3], portStart: at[4], portEnd: at[5]}
		m.port, _ = strconv.Atoi(text[m.portStart:m.portEnd])
		found = append(found, m)
	}
	return found
}

var (
	// A longer name, or a port in a variable, follows the match.
	continues = regexp.MustCompile(`^(?:\w|[.-]\w)`)
	endsName  = regexp.MustCompile(`(?:[\w.]|\w-)$`)
)

// standsAlone reports whether the match is a whole address, and not part of a longer name or number.
func (m mention) standsAlone(text string) bool {
	before, after := text[max(m.hostStart-2, 0):m.hostStart], text[m.portEnd:]
	if m.impliesPort() && (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "$") || strings.HasPrefix(after, "#{")) {
		return false
	}
	return !endsName.MatchString(before) && !continues.MatchString(after)
}

func (m mention) impliesPort() bool { return m.portStart == m.portEnd }

func (m mention) isWeb() bool {
	return m.scheme == "http" || m.scheme == "https" || m.scheme == "ws" || m.scheme == "wss"
}

// listenName matches the variables that say where a program listens.
var listenName = regexp.MustCompile(`(?i)(^|_)(BIND|LISTEN|LISTENERS|LISTENER)(_|$)|^(ASPNETCORE|DOTNET)_URLS$`)

func saysWhereToListen(name string) bool {
	return listenName.MatchString(name) && !strings.Contains(strings.ToUpper(name), "ADVERTISE")
}
