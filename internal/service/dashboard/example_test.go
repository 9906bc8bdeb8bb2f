package dashboard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
)

func Example() {
	var lab dashboard.Lab // from contentionlab.Open
	token, err := dashboard.Token("dashboard.token")
	if err != nil {
		log.Fatal(err)
	}
	server, err := dashboard.Listen("127.0.0.1:7070")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("open", server.Link(token))
	if err := server.Serve(context.Background(), lab, token); err != nil {
		log.Fatal(err)
	}
}
