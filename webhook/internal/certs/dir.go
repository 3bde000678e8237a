package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// fixedLifetime is the life of a certificate that nothing renews.
const fixedLifetime = 10 * 365 * 24 * time.Hour

// Fixed is a certificate that lives in memory, with an authority that signs nothing else.
type Fixed struct {
	authority, leaf pair
}

// NewFixed makes a certificate for the hosts.
func NewFixed(hosts []string) (*Fixed, error) {
	authority, err := newAuthority(time.Now(), fixedLifetime)
	if err != nil {
		return nil, err
	}
	leaf, err := authority.issue(hosts, time.Now(), fixedLifetime)
	return &Fixed{authority, leaf}, err
}

// GetCertificate implements Source.
func (f *Fixed) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return f.leaf.tls(), nil
}

// Bundle implements Source.
func (f *Fixed) Bundle() []byte { return encodeCerts(f.authority) }

// Dir serves the tls.crt and tls.key of a directory, and follows them as they change.
type Dir struct {
	*certwatcher.CertWatcher
	path string
}

// OpenDir makes tls.crt, tls.key and ca.crt for the hosts if the directory has none of them.
// It reloads them until ctx ends.
func OpenDir(ctx context.Context, path string, hosts []string) (*Dir, error) {
	d := &Dir{path: path}
	if !d.has("tls.crt") && !d.has("tls.key") && !d.has("ca.crt") {
		if err := d.fill(hosts); err != nil {
			return nil, fmt.Errorf("make certificates in %s: %w", path, err)
		}
	}
	var err error
	if d.CertWatcher, err = certwatcher.New(filepath.Join(path, "tls.crt"), filepath.Join(path, "tls.key")); err != nil {
		return nil, fmt.Errorf("load the certificate in %s: %w", path, err)
	}
	go d.Start(ctx) //nolint:errcheck // It fails only if the files, just read, cannot be watched; it logs that.
	return d, nil
}

func (d *Dir) has(name string) bool {
	_, err := os.Stat(filepath.Join(d.path, name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (d *Dir) fill(hosts []string) error {
	f, err := NewFixed(hosts)
	if err != nil {
		return err
	}
	key, err := encodeKeys(f.leaf)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(d.path, "ca.crt"), f.Bundle(), 0o600),
		os.WriteFile(filepath.Join(d.path, "tls.key"), key, 0o600),
		os.WriteFile(filepath.Join(d.path, "tls.crt"), encodeCerts(f.leaf), 0o600),
	)
}

// Bundle returns ca.crt. Without that file, clients trust their system's authorities.
func (d *Dir) Bundle() []byte {
	bundle, _ := os.ReadFile(filepath.Join(d.path, "ca.crt"))
	return bundle
}

// Check reports why a client would reject the source's certificate. Without a host it checks the
// dates only.
func Check(source Source, host string) error {
	served, err := source.GetCertificate(nil)
	if err != nil {
		return err
	}
	if now := time.Now(); now.After(served.Leaf.NotAfter) {
		return fmt.Errorf("the certificate expired at %s", served.Leaf.NotAfter.Format(time.RFC3339))
	} else if now.Before(served.Leaf.NotBefore) {
		return fmt.Errorf("the certificate is not valid before %s", served.Leaf.NotBefore.Format(time.RFC3339))
	}
	if host == "" {
		return nil
	}
	if err := served.Leaf.VerifyHostname(host); err != nil {
		return fmt.Errorf("the certificate does not cover the URL: %w", err)
	}
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	if bundle := source.Bundle(); len(bundle) > 0 {
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(bundle)
	}
	for _, der := range served.Certificate[1:] {
		if cert, err := x509.ParseCertificate(der); err == nil {
			options.Intermediates.AddCert(cert)
		}
	}
	if _, err := served.Leaf.Verify(options); err != nil {
		return fmt.Errorf("the certificate would not be trusted; put its authority in ca.crt: %w", err)
	}
	return nil
}
