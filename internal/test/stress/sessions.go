package main

import (
	"context"
	"strings"

	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// formPage appends its field to local storage and shows the stored list, so storage shared by two sessions would show
// two topics.
const formPage = `<title>Form</title><label>Topic <input id="topic"></label><button id="save">Save</button><p id="saved"></p>
<script>
save.onclick = () => {
  localStorage.topics = (localStorage.topics ?? "") + " " + topic.value
  saved.textContent = "Saved:" + localStorage.topics
}
</script>`

// newSessionJobs returns jobs that open a page session on network through daemon and fill its form. One job closes its
// session, and the other does not.
func newSessionJobs(network *testNetwork, daemon *client.Client) []clientJob {
	newSessionJob := func(name string, closeSession bool) clientJob {
		run := func(ctx context.Context, topic int) (any, error) {
			return submitForm(ctx, daemon, network.buildPageURL("form", topic), formatTopicMarker(topic), closeSession)
		}
		// A change of the network settings ends a session, which its next request reports as InvalidRequest.
		return clientJob{name, 1, run, append([]api.Code{api.Busy, api.InvalidRequest}, childKilledCodes...)}
	}
	return []clientJob{newSessionJob("page session", true), newSessionJob("abandoned page session", false)}
}

// submitForm opens formPage at url, and saves marker in a second request, which ends the session if closeSession is set.
func submitForm(ctx context.Context, daemon *client.Client, url, marker string, closeSession bool) (*api.ActReply, error) {
	opened, err := daemon.Act(ctx, api.ActRequest{URL: url, EndWithClient: true})
	if err != nil {
		return nil, err
	}
	steps := []api.Step{{Action: api.ActionFill, Target: "Topic", Value: marker}, {Action: api.ActionClick, Target: "Save"}}
	reply, err := daemon.Act(ctx, api.ActRequest{Session: opened.Session, Steps: steps, Close: closeSession})
	switch {
	case err != nil:
		return nil, err
	case reply.FailedStep != 0:
		return nil, api.Errorf(api.BackendFailed, "step %d failed: %q", reply.FailedStep, reply.Caveats)
	case !strings.Contains(reply.Content, "Saved: "+marker):
		return nil, newWrongReplyError("the session's reply lacks %s: %.300s", marker, reply.Content)
	}
	return reply, nil
}
