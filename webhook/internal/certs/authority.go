// Package certs provides the server's certificate, and the bundle that its clients must trust.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

// A Source has the server's current certificate.
type Source interface {
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Bundle returns the authorities to trust, as PEM. It is empty if those are the system's.
	Bundle() []byte
}

// backdate lets a client whose clock is behind accept a new certificate.
const backdate = time.Hour

// A pair is a certificate with its key.
type pair struct {
	cert *x509.Certificate
	key  crypto.Signer
}

func newAuthority(now time.Time, lifetime time.Duration) (pair, error) {
	return sign(nil, &x509.Certificate{
		Subject:   pkix.Name{CommonName: "holdfast-ca-" + rand.Text()[:8]},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// issue returns a server certificate for the hosts, names or addresses, that does not outlive p.
func (p pair) issue(hosts []string, now time.Time, lifetime time.Duration) (pair, error) {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "holdfast"},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(min(lifetime, p.cert.NotAfter.Sub(now))),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(&p, template)
}

// sign makes a key and its certificate. Without a parent, the certificate is self-signed.
func sign(parent *pair, template *x509.Certificate) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, err
	}
	if parent == nil {
		parent = &pair{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.cert, key.Public(), parent.key)
	if err != nil {
		return pair{}, err
	}
	cert, err := x509.ParseCertificate(der)
	return pair{cert, key}, err
}

// lifetimeUsed returns the fraction of p's lifetime that has passed. It is above 1 after expiry.
func (p pair) lifetimeUsed(now time.Time) float64 {
	born := p.cert.NotBefore.Add(backdate)
	return float64(now.Sub(born)) / float64(max(p.cert.NotAfter.Sub(born), 1))
}

func (p pair) tls() *tls.Certificate {
	return &tls.Certificate{Certificate: [][]byte{p.cert.Raw}, PrivateKey: p.key, Leaf: p.cert}
}

func (p pair) equal(other pair) bool { return p.cert.Equal(other.cert) }

func encodeCerts(pairs ...pair) []byte {
	var text []byte
	for _, p := range pairs {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.cert.Raw})...)
	}
	return text
}

func encodeKeys(pairs ...pair) ([]byte, error) {
	var text []byte
	for _, p := range pairs {
		der, err := x509.MarshalPKCS8PrivateKey(p.key)
		if err != nil {
			return nil, err
		}
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
	}
	return text, nil
}

// decodeAuthorities reads certificates and their keys, which are in the same order.
func decodeAuthorities(certs, keys []byte) ([]pair, error) {
	certBlocks, keyBlocks := blocks(certs), blocks(keys)
	if len(certBlocks) == 0 || len(certBlocks) != len(keyBlocks) {
		return nil, fmt.Errorf("got %d certificates and %d keys, want as many of each and at least one", len(certBlocks), len(keyBlocks))
	}
	var pairs []pair
	for i := range certBlocks {
		loaded, err := tls.X509KeyPair(certBlocks[i], keyBlocks[i])
		if err != nil {
			return nil, err
		}
		key, ok := loaded.PrivateKey.(crypto.Signer)
		if !ok || !loaded.Leaf.IsCA {
			return nil, errors.New("got a certificate that cannot sign others, want a CA")
		}
		pairs = append(pairs, pair{loaded.Leaf, key})
	}
	return pairs, nil
}

// blocks splits PEM text into its blocks, each encoded in the usual way.
func blocks(text []byte) [][]byte {
	var found [][]byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		found = append(found, pem.EncodeToMemory(block))
	}
	return found
}

func contains(bundle []byte, p pair) bool {
	return slices.ContainsFunc(blocks(bundle), func(block []byte) bool { return slices.Equal(block, encodeCerts(p)) })
}
