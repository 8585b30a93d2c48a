package gateway

import (
	"net"
	"strconv"
	"time"

	"webagentd/guard"
)

const (
	// maxReportedRefusals is the maximum number of distinct refusals that one session sends. All refusals are logged.
	maxReportedRefusals = 100

	serverStartTimeout      = 2 * time.Minute
	serverStartPollInterval = 100 * time.Millisecond
)

// reportRefusal sends the refusal cause to the client, once for each endpoint.
func (s *session) reportRefusal(endpoint string, cause *guard.RefusedError) {
	refusal := Refusal{Endpoint: endpoint, Rule: cause.Rule}
	s.mu.Lock()
	isNew := !s.reportedRefusals[refusal] && len(s.reportedRefusals) < maxReportedRefusals
	if isNew {
		s.reportedRefusals[refusal] = true
	}
	s.mu.Unlock()
	if !isNew || s.sendEvent(Event{Refusal: &refusal}) != nil {
		return
	}
	host, portText, _ := net.SplitHostPort(endpoint)
	port, _ := strconv.ParseUint(portText, 10, 16)
	if s.loopback != nil && (host == "localhost" || host == "127.0.0.1" || host == "::1") {
		go s.retractOnceListening(refusal, uint16(port))
	}
}

// retractOnceListening retracts refusal if a server starts on port inside the sandbox. Test runners poll their own
// server's port until it accepts connections, and allow-listing that port would expose the host's port.
func (s *session) retractOnceListening(refusal Refusal, port uint16) {
	ticker := time.NewTicker(serverStartPollInterval)
	defer ticker.Stop()
	timeout := time.After(serverStartTimeout)
	for !s.loopback.IsListening(port) {
		select {
		case <-ticker.C:
		case <-timeout:
			return
		case <-s.closed:
			return
		}
	}
	_ = s.sendEvent(Event{Retracted: &refusal})
}
