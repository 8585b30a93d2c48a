package provider

// serperSpec is the google-serp adapter with Serper's endpoint and key variable.
var serperSpec = Spec{
	Name:         "serper",
	Endpoint:     "https://google.serper.dev/search",
	KeyVariables: []string{"SERPER_API_KEY"},
	syntax:       googleSyntax,
	pageSize:     googlePageSize, // free accounts cannot request more
	fetchPage:    fetchGoogleSERPPage,
}
