// Package templates embeds the built-in Compose templates.
package templates

import "embed"

// FS holds every template, the add-ons and the build contexts that they share.
//
//go:embed */*
var FS embed.FS
