package dashboard_test

import (
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
)

func TestAnAddressWithoutAHostIsLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0"} {
		server, err := dashboard.Listen(address)
		if err != nil {
			t.Fatal(err)
		}
		if link := server.URL(); server.Exposed() || !strings.HasPrefix(link, "http://127.0.0.1:") {
			t.Errorf("%q gave %s; exposed: %v", address, link, server.Exposed())
		}
		server.Close()
	}
}

func TestBadAddresses(t *testing.T) {
	taken := strings.TrimPrefix(dashboardtest.Start(t).URL, "http://")
	for address, want := range map[string]string{
		"":                   "a host and a port",
		"localhost":          "a host and a port",
		"http://127.0.0.1:0": "a host and a port",
		taken:                "another address",
	} {
		_, err := dashboard.Listen(address)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", address, err, want)
		}
	}
}
