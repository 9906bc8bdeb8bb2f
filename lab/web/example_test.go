package web_test

import (
	"context"
	"fmt"
	"log"

	"github.com/contentionlab/contentionlab/lab/web"
)

func Example() {
	var lab web.Lab // from contentionlab.Open
	token, err := web.Token("dashboard.token")
	if err != nil {
		log.Fatal(err)
	}
	server, err := web.Listen("127.0.0.1:7070")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("open", server.Link(token))
	if err := server.Serve(context.Background(), lab, token); err != nil {
		log.Fatal(err)
	}
}
