package project

import (
	_ "embed"
	"regexp"
	"strconv"
)

// A sandbox of the first release keeps the addresses that it began with, so that an upgrade replaces none of its containers.

//go:embed forward-first-release.js
var firstReleaseForwardScript string

var localURL = regexp.MustCompile(`\b((?:https?|wss?)://(?:localhost|127\.0\.0\.1):)(\d+)\b`)

// rewriteAsFirstRelease knows only the URLs of web servers that give their port.
func (g *generator) rewriteAsFirstRelease(value string) string {
	return localURL.ReplaceAllStringFunc(value, func(url string) string {
		parts := localURL.FindStringSubmatch(url)
		for _, port := range g.Ports {
			if port.Protocol == "tcp" && strconv.Itoa(port.Original) == parts[2] {
				return parts[1] + strconv.Itoa(port.Published)
			}
		}
		return url
	})
}
