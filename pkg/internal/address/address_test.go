package address

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func shop() Book {
	return Book{Keep: []string{"KEPT"}, Routes: []Route{
		{Original: 80, Service: "proxy", Target: 80, Published: 20080, Scheme: "http"},
		{Original: 8080, Service: "api", Target: 3000, Published: 28080, Scheme: "http"},
		{Original: 5432, Service: "db", Target: 5432, Published: 25432},
	}}
}

func TestEverySpellingOfAnAddress(t *testing.T) {
	for text, want := range map[string]string{
		"http://localhost:8080/v1":                         "http://localhost:28080/v1",
		"localhost:8080":                                   "localhost:28080",
		"HTTP://LOCALHOST:8080":                            "HTTP://LOCALHOST:28080",
		"http://localhost":                                 "http://localhost:20080",
		"http://localhost/a?b=c":                           "http://localhost:20080/a?b=c",
		"--origin=http://localhost:8080":                   "--origin=http://localhost:28080",
		"ws://127.0.0.1:8080,http://[::1]:8080":            "ws://127.0.0.1:28080,http://localhost:28080",
		`["http://localhost","http://localhost:8080"]`:     `["http://localhost:20080","http://localhost:28080"]`,
		"http://api.localhost:8080":                        "http://api.localhost:28080",
		"postgres://u:p@localhost:5432/shop":               "postgres://u:p@localhost:25432/shop",
		"postgresql+psycopg://u@localhost/shop":            "postgresql+psycopg://u@localhost:25432/shop",
		"jdbc:postgresql://localhost/shop":                 "jdbc:postgresql://localhost:25432/shop",
		"u:p@tcp(127.0.0.1:5432)/shop":                     "u:p@tcp(127.0.0.1:25432)/shop",
		"host=localhost user=u port=5432":                  "host=localhost user=u port=25432",
		"Host=localhost;Database=shop;Port=5432":           "Host=localhost;Database=shop;Port=25432",
		"Server=localhost,5432;User Id=sa":                 "Server=localhost,25432;User Id=sa",
		"psql -h localhost -p 5432":                        "psql -h localhost -p 25432",
		"postgres://u@host.docker.internal:5432/shop":      "postgres://u@db:5432/shop",
		"${URL:-localhost:8080}":                           "${URL:-localhost:28080}",
		"http://localhost:81 localhost:80800 localhost":    "",
		"http://localhost.example.com http://mylocalhost":  "",
		"127.0.0.10:8080 10.127.0.0.1:8080 0.0.0.0:8080":   "",
		"http://localhost:$PORT http://localhost:${PORT}/": "",
		"gunicorn --bind 127.0.0.1:8080":                   "",
		"ada@localhost":                                    "",
	} {
		if want == "" {
			want = text
		}
		got, _ := shop().Rewrite("URL", text, Container)
		assert.Check(t, cmp.Equal(got, want))
	}
}

func TestSomeVariablesAreLeftAlone(t *testing.T) {
	for name, changes := range map[string]bool{
		"KEPT": false, "LISTEN_ADDR": false, "HTTP_BIND": false, "KAFKA_LISTENERS": false,
		"KAFKA_ADVERTISED_LISTENERS": true, "BINDER_URL": true,
	} {
		got, _ := shop().Rewrite(name, "localhost:8080", Container)
		assert.Check(t, (got != "localhost:8080") == changes, name)
	}
	got, used := shop().RewriteCommand([]string{"serve", "--listen", "localhost:8080", "--origin", "localhost:80"})
	assert.Equal(t, strings.Join(got, " "), "serve --listen localhost:8080 --origin localhost:20080")
	assert.Assert(t, len(used) == 1 && used[0].Service == "proxy")
}

func TestAHostNameIsOnlyForTheBrowser(t *testing.T) {
	book := shop()
	book.Site = "topic.localhost"
	const text = "http://127.0.0.1:8080 localhost:8080 postgres://localhost/db"
	for user, want := range map[User]string{
		Container: "http://topic.localhost:28080 topic.localhost:28080 postgres://localhost:25432/db",
		HostTool:  "http://127.0.0.1:28080 localhost:28080 postgres://localhost:25432/db",
	} {
		got, _ := book.Rewrite("", text, user)
		assert.Check(t, cmp.Equal(got, want))
	}
	assert.Equal(t, book.URL(book.Routes[1]), "http://topic.localhost:28080")
}

func TestPrintedURLsAreOnTheSiteThatTheFilesUse(t *testing.T) {
	for texts, want := range map[string]string{
		"":                                       "http://localhost:28080",
		"http://127.0.0.1:8080":                  "http://127.0.0.1:28080",
		"http://127.0.0.1:8080 http://localhost": "http://localhost:28080",
		"postgres://127.0.0.1 wss://localhost:8080": "https://localhost:28080",
	} {
		book := shop()
		book.Learn(strings.Fields(texts))
		assert.Check(t, cmp.Equal(book.URL(book.Routes[1]), want), texts)
	}
}

const (
	envFile = `DATABASE_URL="postgres://u:p@localhost:5432/shop" # mine
# OLD=http://localhost:8080
export DB_HOST=127.0.0.1
DB_PORT = 5432
KEPT=http://localhost:8080
HOST=localhost
PORT=8080
API=http://${USER_NAME}:x@localhost:${PORT}/v1
SAME=${API}
OTHER=http://localhost:9999`
	rewrittenEnvFile = `DATABASE_URL="postgres://u:p@localhost:25432/shop" # mine
# OLD=http://localhost:8080
export DB_HOST=127.0.0.1
DB_PORT = 25432
KEPT=http://localhost:8080
HOST=localhost
PORT=8080
API=http://${USER_NAME}:x@localhost:28080/v1
SAME=${API}
OTHER=http://localhost:9999`
)

func TestAFileChangesOnlyInItsAddresses(t *testing.T) {
	for name, saved := range map[string]func(string) string{
		"plain":             func(text string) string { return text },
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") + "\r\n" },
		"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"a byte order mark": func(text string) string { return "\ufeff" + text },
		"Latin-1":           func(text string) string { return strings.Replace(text, "mine", "m\xedo", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			book, original := shop(), []byte(saved(envFile))
			copied := book.RewriteFile(original)
			assert.Equal(t, string(copied), saved(rewrittenEnvFile))
			assert.Equal(t, string(book.RewriteFile(copied)), string(copied))
			assert.Equal(t, string(book.Restore(copied, original)), string(original))
			assert.DeepEqual(t, book.Variables(original, HostTool), map[string]string{
				"DATABASE_URL": "postgres://u:p@localhost:25432/shop", "DB_PORT": "25432",
				"API": "http://:x@localhost:28080/v1", "SAME": "http://:x@localhost:28080/v1",
			})
			assert.Equal(t, fmt.Sprint(book.PortsInFile(copied)), "[8080 9999 25432 28080]")
		})
	}
}

func TestACopyFollowsAPortThatMoves(t *testing.T) {
	moved := shop()
	moved.Routes[2].Published = 21111
	got := moved.Since(shop()).RewriteFile([]byte(rewrittenEnvFile))
	assert.Equal(t, string(got), strings.ReplaceAll(rewrittenEnvFile, "25432", "21111"))
}

func TestAHostWithoutAPort(t *testing.T) {
	for content, want := range map[string]string{
		"PGHOST=localhost":                   "[5432]",
		"  hostname: \"localhost\",\n":       "[5432 3306]",
		"PGHOST=localhost\nPGPORT=1":         "[]",
		"HOST=localhost\nDB_HOST=db":         "[]",
		"DB_HOST=localhost\x00 and the rest": "[]",
	} {
		assert.Check(t, cmp.Equal(fmt.Sprint(shop().ImpliedPorts([]byte(content))), want), content)
	}
}
