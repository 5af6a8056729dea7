package publish

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

var (
	// templateFolders are where the forges look, with each one's own first.
	templateFolders = []string{".gitlab/merge_request_templates/", ".forgejo/", ".gitea/", ".github/", "./", "docs/"}
	templateFile    = regexp.MustCompile(`(?i)(^|/)(pull_request_template(\.md|\.txt)?|merge_request_templates/default\.md)$`)
	// frontMatter holds a template's settings on Gitea.
	frontMatter = regexp.MustCompile(`(?s)\A---\n\w+:.*?\n---\n`)
)

// template returns the repository's template for a pull request, or "". It is the base's, which no sandbox wrote.
func (w *pullWriter) template(ctx context.Context) string {
	base, _ := w.repo.Resolve(ctx, git.RemoteRef(w.upstream.Remote, w.link.Record().Base))
	if base == "" {
		return ""
	}
	for _, folder := range templateFolders {
		entries, _ := w.repo.Store(ctx, "ls-tree", "-z", "--long", "--full-tree", string(base), "--", folder).Records()
		at := slices.IndexFunc(entries, func(entry string) bool {
			_, file, _ := strings.Cut(entry, "\t")
			return strings.HasPrefix(entry, "100") && templateFile.MatchString(file)
		})
		if at < 0 {
			continue
		}
		about, file, _ := strings.Cut(entries[at], "\t")
		fields := strings.Fields(about) // its mode, type, id and size
		if size, _ := strconv.Atoi(fields[3]); size > maxTemplate {
			w.notices.add(fmt.Sprintf("%s is left out of the pull request, as it is larger than %d bytes.",
				file, maxTemplate))
			return ""
		}
		content, _ := w.repo.Store(ctx, "cat-file", "blob", fields[2]).Output()
		return templateText(content)
	}
	return ""
}

func templateText(content string) string {
	content, _, _ = transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	return strings.TrimSpace(frontMatter.ReplaceAllString(strings.ReplaceAll(content, "\r\n", "\n"), ""))
}
