// Package company reads what a company's network asks of its users: the authorities to trust, and the proxy to use.
package company

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// maxCertificateFile leaves room for a system's whole bundle, in bytes.
const maxCertificateFile = 4 << 20

// Certificates are authorities to trust beside a system's own. Each is one PEM block.
type Certificates []string

// PEM returns them as one file.
func (c Certificates) PEM() string { return strings.Join(c, "") }

// LoadCertificates reads the files under `certificates`. It takes nothing else from them, such as a private key.
func LoadCertificates(cfg config.Config) (all Certificates, err error) {
	for _, file := range cfg.User.Certificates {
		found, err := readCertificates(file)
		if err != nil {
			return nil, fmt.Errorf("%q, under `certificates` in your %s, %w", file, config.UserFileName, err)
		}
		for _, certificate := range found {
			block := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
			if !slices.Contains(all, block) {
				all = append(all, block)
			}
		}
	}
	return all, nil
}

func readCertificates(file string) ([]*x509.Certificate, error) {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist; correct the path, or remove it from the list")
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New("is not a file; list each certificate's file")
	case err == nil && info.Size() > maxCertificateFile:
		return nil, fmt.Errorf("is larger than %d MB; list a file of certificates", maxCertificateFile>>20)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot be read (%w); make it readable, or list a copy", errors.Unwrap(err))
	}
	return parseCertificates(content)
}

var (
	// pemBlock also finds a block that is indented, or on the last line of another, as `cat` can leave it.
	pemBlock = regexp.MustCompile(`-----BEGIN (?:TRUSTED |X509 )?CERTIFICATE-----([^-]*)`)
	// signedData is the object identifier near the start of a PKCS #7 file.
	signedData = []byte("\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02")
)

// parseCertificates reads DER, or PEM in any of the encodings that editors and shells save it in.
func parseCertificates(content []byte) ([]*x509.Certificate, error) {
	if found, err := x509.ParseCertificates(content); err == nil && len(found) > 0 {
		return found, nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	var found []*x509.Certificate
	for n, match := range pemBlock.FindAllSubmatch(text, -1) {
		certificate, err := parseBlock(match[1])
		if err != nil {
			return nil, fmt.Errorf("is damaged in certificate number %d (%w); export the file again", n+1, err)
		}
		found = append(found, certificate)
	}
	switch {
	case len(found) > 0:
		return found, nil
	case bytes.Contains(text, []byte("BEGIN PKCS7")), bytes.Contains(content[:min(len(content), 32)], signedData):
		return nil, errors.New("is in the PKCS #7 format; convert it with `openssl pkcs7 -print_certs`, " +
			"or export it as Base-64 encoded X.509")
	case bytes.Contains(text, []byte("PRIVATE KEY-----")):
		return nil, errors.New("holds a private key and no certificate; list the authority's certificate instead")
	}
	return nil, errors.New("holds no certificate; export the authority's certificate as PEM or DER")
}

func parseBlock(body []byte) (*x509.Certificate, error) {
	der, err := base64.StdEncoding.DecodeString(string(bytes.Join(bytes.Fields(body), nil)))
	if err != nil {
		return nil, err
	}
	// OpenSSL's TRUSTED CERTIFICATE has its settings after the certificate.
	var first asn1.RawValue
	if _, err := asn1.Unmarshal(der, &first); err != nil {
		return nil, err
	}
	return x509.ParseCertificate(first.FullBytes)
}
