openapi: 3.1.0
info:
  title: metaphorist
  summary: Find metaphor in English text.
  description: '```sh

    curl http://127.0.0.1:8000/detect -d ''{"text": "He absorbed the costs.", "include": "metaphors"}''

    ```


    If the server has a key, send `Authorization: Bearer KEY`. After a reply with `Retry-After`, wait

    that many seconds and send the request again.

    '
  version: 0.1.0
paths:
  /detect:
    post:
      summary: Find the metaphors in text
      description: A reply of more than 256 KiB is sent in chunks, while the rest is still being scored.
      operationId: detect
      responses:
        '200':
          description: Every token of every document, with its probability.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DetectReply'
              examples:
                metaphors:
                  summary: Metaphors only; the numbers are made up
                  value:
                    model: mrbert
                    model_version: 3f9c2a1b
                    threshold: 0.4
                    offset_unit: codepoint
                    documents:
                    - sentences:
                      - start: 0
                        end: 22
                        tokens:
                        - index: 1
                          text: absorbed
                          start: 3
                          end: 11
                          lemma: absorb
                          pos: VERB
                          probability: 0.9712
                          metaphor: true
                          novelty: 0.21
                          subject: 0
                          object: 3
                          kind: indirect
                          domain: water
                      n_words: 4
                      n_metaphors: 1
                      density: 0.25
                      n_content_words: 2
                      n_content_metaphors: 1
                      content_density: 0.5
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DetectRequest'
            examples:
              text:
                summary: One document
                value:
                  text: He absorbed the costs.
              texts:
                summary: Several documents, metaphors only
                value:
                  texts:
                  - Prices soared.
                  - The bird soared.
                  include: metaphors
              tokens:
                summary: Ready-made tokens, with the fast model
                value:
                  tokens:
                  - - Time
                    - flies
                    - .
                  model: bilstm-crf
                  threshold: 0.6
      security:
      - {}
      - bearer: []
      - basic: []
  /extract:
    post:
      summary: Read the text of a file
      description: The body is the file, or a form with one file and any of the parameters.
      operationId: extract
      responses:
        '200':
          description: The file's documents, in order.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ExtractReply'
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.

            - `unsupported_format`: The file is of a kind that holds no text, or that is not read.

            - `unreadable_file`: The file is damaged, or is not what its suffix says.

            - `no_text_layer`: The PDF is only an image, such as a scan.

            - `locked_file`: The file needs a password.

            - `missing_column`: The table has no such column. `choices` has those that it has.

            - `document_too_large`: The file''s text, or the memory to read it, is over the limit.

            - `reading_timed_out`: Reading the file took longer than the limit.'
          content:
            application/json:
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          content:
            application/json:
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
      parameters:
      - name: name
        in: query
        description: The file's name, for its suffix and its documents' ids.
        schema:
          default: document
          maxLength: 1024
          title: Name
          type: string
      - name: format
        in: query
        description: For a text file that its name and content leave in doubt.
        schema:
          enum:
          - text
          - table
          - jsonl
          - json
          - conllu
          - spreadsheet
          - docx
          - odt
          - rtf
          - pdf
          - html
          - mhtml
          - markdown
          - xml
          - subtitles
          - nexis
          - transcript
          title: Format
          maxLength: 1024
          type: string
      - name: text_column
        in: query
        description: 'Of a table, or of JSON records. Default: `text`.'
        schema:
          title: Text Column
          maxLength: 1024
          type: string
      - name: id_column
        in: query
        description: 'Default: `id`, if there is one.'
        schema:
          title: Id Column
          maxLength: 1024
          type: string
      - name: sheet
        in: query
        description: 'Default: all with the text''s column.'
        schema:
          title: Sheet
          maxLength: 1024
          type: string
      - name: speakers
        in: query
        description: Take each turn of a transcript by itself.
        schema:
          default: false
          title: Speakers
          type: boolean
      - name: encoding
        in: query
        description: Of a text file that is not UTF-8 or UTF-16.
        schema:
          default: cp1252
          maxLength: 1024
          title: Encoding
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              required:
              - file
              properties:
                file:
                  type: string
                  format: binary
      security:
      - {}
      - bearer: []
      - basic: []
  /detect/file:
    post:
      summary: Find the metaphors in a file
      description: '`/extract` and `/detect` in one call. Offsets point into each document''s `text`.'
      operationId: detect_file
      responses:
        '200':
          description: As for `/detect`, with each document's id, columns and text.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileReply'
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.

            - `unsupported_format`: The file is of a kind that holds no text, or that is not read.

            - `unreadable_file`: The file is damaged, or is not what its suffix says.

            - `no_text_layer`: The PDF is only an image, such as a scan.

            - `locked_file`: The file needs a password.

            - `missing_column`: The table has no such column. `choices` has those that it has.

            - `document_too_large`: The file''s text, or the memory to read it, is over the limit.

            - `reading_timed_out`: Reading the file took longer than the limit.'
          content:
            application/json:
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          content:
            application/json:
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
              schema:
                $ref: '#/components/schemas/ErrorReply'
      parameters:
      - name: name
        in: query
        description: The file's name, for its suffix and its documents' ids.
        schema:
          default: document
          maxLength: 1024
          title: Name
          type: string
      - name: format
        in: query
        description: For a text file that its name and content leave in doubt.
        schema:
          enum:
          - text
          - table
          - jsonl
          - json
          - conllu
          - spreadsheet
          - docx
          - odt
          - rtf
          - pdf
          - html
          - mhtml
          - markdown
          - xml
          - subtitles
          - nexis
          - transcript
          title: Format
          maxLength: 1024
          type: string
      - name: text_column
        in: query
        description: 'Of a table, or of JSON records. Default: `text`.'
        schema:
          title: Text Column
          maxLength: 1024
          type: string
      - name: id_column
        in: query
        description: 'Default: `id`, if there is one.'
        schema:
          title: Id Column
          maxLength: 1024
          type: string
      - name: sheet
        in: query
        description: 'Default: all with the text''s column.'
        schema:
          title: Sheet
          maxLength: 1024
          type: string
      - name: speakers
        in: query
        description: Take each turn of a transcript by itself.
        schema:
          default: false
          title: Speakers
          type: boolean
      - name: encoding
        in: query
        description: Of a text file that is not UTF-8 or UTF-16.
        schema:
          default: cp1252
          maxLength: 1024
          title: Encoding
          type: string
      - name: model
        in: query
        description: 'A name from `GET /models`. Default: `mrbert`.'
        schema:
          title: Model
          maxLength: 1024
          type: string
      - name: threshold
        in: query
        description: 'Default: the model''s own.'
        schema:
          title: Threshold
          maximum: 1
          minimum: 0
          type: number
      - name: line_per_sentence
        in: query
        description: 'Take each line as one sentence, and rejoin no broken word. Default: false.'
        schema:
          title: Line Per Sentence
          type: boolean
      - name: offset_unit
        in: query
        description: '`codepoint` (the default), or `utf16` for JavaScript and Java.'
        schema:
          title: Offset Unit
          enum:
          - codepoint
          - utf16
          type: string
      - name: include
        in: query
        description: '`all` (the default), or `metaphors` to list only those tokens. Counts and indices
          stay as with `all`.'
        schema:
          title: Include
          enum:
          - all
          - metaphors
          type: string
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              required:
              - file
              properties:
                file:
                  type: string
                  format: binary
      security:
      - {}
      - bearer: []
      - basic: []
  /models:
    get:
      summary: List the loaded models and the limits
      operationId: models
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Models'
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
      security:
      - {}
      - bearer: []
      - basic: []
  /health/live:
    get:
      summary: Are the workers alive?
      description: Restart the server when this fails.
      operationId: live
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
  /health/ready:
    get:
      summary: Are requests being taken?
      description: Send requests elsewhere when this fails. A full queue does not fail it.
      operationId: ready
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
  /metrics:
    get:
      summary: Prometheus metrics
      operationId: metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain:
              schema:
                type: string
  /label-studio/health:
    get:
      tags:
      - Label Studio
      summary: Is the Label Studio backend up?
      description: Label Studio asks this before every batch.
      operationId: label_studio_health
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BackendStatus'
  /label-studio/setup:
    post:
      tags:
      - Label Studio
      summary: Connect a Label Studio project
      description: Check a project's labeling configuration, and give the version of its predictions.
      operationId: label_studio_setup
      requestBody:
        content:
          application/json:
            schema:
              properties:
                schema:
                  anyOf:
                  - type: string
                  - type: 'null'
                  title: Schema
                  examples:
                  - <View><Labels name="label" toName="text"><Label value="Metaphor"/></Labels><Text name="text"
                    value="$text"/></View>
              type: object
              title: SetupRequest
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BackendVersion'
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
      security:
      - {}
      - bearer: []
      - basic: []
  /label-studio/predict:
    post:
      tags:
      - Label Studio
      summary: Pre-annotate Label Studio tasks
      description: Suggest a region for each metaphor in each task.
      operationId: label_studio_predict
      requestBody:
        content:
          application/json:
            schema:
              properties:
                tasks:
                  items:
                    additionalProperties: true
                    type: object
                  type: array
                  title: Tasks
                  examples:
                  - - data:
                        text: He absorbed the costs.
                      id: 1
                label_config:
                  type: string
                  title: Label Config
                  examples:
                  - <View><Labels name="label" toName="text"><Label value="Metaphor"/></Labels><Text name="text"
                    value="$text"/></View>
              type: object
              required:
              - tasks
              - label_config
              title: PredictRequest
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
      security:
      - {}
      - bearer: []
      - basic: []
  /label-studio/webhook:
    post:
      tags:
      - Label Studio
      summary: Take a Label Studio event
      description: 'Accept an event and ignore it: the service does not learn while it runs.'
      operationId: label_studio_webhook
      requestBody:
        content:
          application/json:
            schema:
              properties:
                action:
                  anyOf:
                  - type: string
                  - type: 'null'
                  title: Action
                  examples:
                  - ANNOTATION_CREATED
              type: object
              title: WebhookRequest
        required: true
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BackendStatus'
        '400':
          description: '- `invalid_http`: The request is not valid HTTP/1.1, or its headers are too long.

            - `invalid_json`: The body is not JSON.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_http
                  message: The request is not valid HTTP/1.1, or its headers are too long.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '401':
          description: '- `unauthorized`: The API key is missing or wrong.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unauthorized
                  message: The API key is missing or wrong.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '408':
          description: '- `client_timeout`: The request stopped arriving, or arrived too slowly.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: client_timeout
                  message: The request stopped arriving, or arrived too slowly.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '413':
          description: '- `body_too_large`: The body is over the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: body_too_large
                  message: The body is over the limit.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '415':
          description: '- `unsupported_encoding`: The body is compressed.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: unsupported_encoding
                  message: The body is compressed.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '422':
          description: '- `invalid_input`: A field has the wrong type or value.

            - `unknown_field`: There is no such field.

            - `unknown_model`: No model of that name is loaded.

            - `invalid_unicode`: The text has a lone surrogate.

            - `too_many_documents`: There are more documents than the limit.

            - `sentence_too_long`: A ready-made sentence has more tokens than the limit.

            - `reply_too_large`: A Label Studio request has more results than the limit.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: invalid_input
                  message: A field has the wrong type or value.
                  field: threshold
                  request_id: 5d1f0c7be2a94e60
        '429':
          description: '- `queue_full`: The queue is full. Send the request again after Retry-After seconds.'
          headers:
            Retry-After:
              description: Seconds to wait.
              schema:
                type: integer
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: queue_full
                  message: The queue is full. Send the request again after Retry-After seconds.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '500':
          description: '- `internal_error`: This request failed. The server''s log has its request id.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: internal_error
                  message: This request failed. The server's log has its request id.
                  request_id: 5d1f0c7be2a94e60
                  field: null
        '503':
          description: '- `shutting_down`: The server is stopping. Send the request again.

            - `worker_died`: A worker has died, and the server is exiting. Try again later.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ErrorReply'
              example:
                error:
                  code: shutting_down
                  message: The server is stopping. Send the request again.
                  request_id: 5d1f0c7be2a94e60
                  field: null
      security:
      - {}
      - bearer: []
      - basic: []
components:
  schemas:
    BackendStatus:
      properties:
        status:
          type: string
          const: UP
          title: Status
          default: UP
      type: object
      title: BackendStatus
    BackendVersion:
      properties:
        model_version:
          type: string
          title: Model Version
      type: object
      required:
      - model_version
      title: BackendVersion
    Document:
      properties:
        n_words:
          type: integer
          minimum: 0.0
          title: N Words
          description: Tokens with a letter or a digit.
        n_metaphors:
          type: integer
          minimum: 0.0
          title: N Metaphors
        density:
          anyOf:
          - type: number
          - type: 'null'
          title: Density
          description: Metaphors per word; null without words.
        n_content_words:
          type: integer
          minimum: 0.0
          title: N Content Words
          description: Words tagged NOUN, VERB, ADJ or ADV.
        n_content_metaphors:
          type: integer
          minimum: 0.0
          title: N Content Metaphors
        content_density:
          anyOf:
          - type: number
          - type: 'null'
          title: Content Density
          description: The same for content words.
        sentences:
          items:
            $ref: '#/components/schemas/Sentence'
          type: array
          title: Sentences
      type: object
      required:
      - n_words
      - n_metaphors
      - density
      - n_content_words
      - n_content_metaphors
      - content_density
      - sentences
      title: Document
    Error:
      properties:
        code:
          type: string
          title: Code
          description: Stable, for programs. Each status lists its codes.
        message:
          type: string
          title: Message
          description: The cause and the way out, for people.
        field:
          anyOf:
          - type: string
          - type: 'null'
          title: Field
          description: The request field at fault, if there is one.
        request_id:
          type: string
          title: Request Id
          description: Also in the `X-Request-ID` header and the server's log.
        choices:
          items:
            type: string
          type: array
          title: Choices
          description: Only with `missing_column`.
          default: []
      type: object
      required:
      - code
      - message
      - field
      - request_id
      title: Error
    ErrorReply:
      properties:
        error:
          $ref: '#/components/schemas/Error'
      type: object
      required:
      - error
      title: ErrorReply
    ExtractReply:
      properties:
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: 'For people: what was left out, and why.'
        documents:
          items:
            $ref: '#/components/schemas/ExtractedDocument'
          type: array
          title: Documents
      type: object
      required:
      - warnings
      - documents
      title: ExtractReply
    ExtractedDocument:
      properties:
        id:
          type: string
          title: Id
          description: Its own, or made of the file's name and its place.
        columns:
          additionalProperties:
            type: string
          type: object
          title: Columns
          description: What else its row or article holds.
        text:
          type: string
          title: Text
          description: The text that offsets point into.
      type: object
      required:
      - id
      - columns
      - text
      title: ExtractedDocument
    FileDocument:
      properties:
        id:
          type: string
          title: Id
          description: Its own, or made of the file's name and its place.
        columns:
          additionalProperties:
            type: string
          type: object
          title: Columns
          description: What else its row or article holds.
        text:
          type: string
          title: Text
          description: The text that offsets point into.
        n_words:
          type: integer
          minimum: 0.0
          title: N Words
          description: Tokens with a letter or a digit.
        n_metaphors:
          type: integer
          minimum: 0.0
          title: N Metaphors
        density:
          anyOf:
          - type: number
          - type: 'null'
          title: Density
          description: Metaphors per word; null without words.
        n_content_words:
          type: integer
          minimum: 0.0
          title: N Content Words
          description: Words tagged NOUN, VERB, ADJ or ADV.
        n_content_metaphors:
          type: integer
          minimum: 0.0
          title: N Content Metaphors
        content_density:
          anyOf:
          - type: number
          - type: 'null'
          title: Content Density
          description: The same for content words.
        sentences:
          items:
            $ref: '#/components/schemas/Sentence'
          type: array
          title: Sentences
      type: object
      required:
      - id
      - columns
      - text
      - n_words
      - n_metaphors
      - density
      - n_content_words
      - n_content_metaphors
      - content_density
      - sentences
      title: FileDocument
    FileReply:
      properties:
        model:
          type: string
          title: Model
        model_version:
          type: string
          title: Model Version
          description: Changes exactly when results can.
        threshold:
          type: number
          title: Threshold
        offset_unit:
          type: string
          enum:
          - codepoint
          - utf16
          title: Offset Unit
        warnings:
          items:
            type: string
          type: array
          title: Warnings
          description: 'For people: what was left out, and why.'
        documents:
          items:
            $ref: '#/components/schemas/FileDocument'
          type: array
          title: Documents
      type: object
      required:
      - model
      - model_version
      - threshold
      - offset_unit
      - warnings
      - documents
      title: FileReply
    Health:
      properties:
        status:
          type: string
          title: Status
      type: object
      required:
      - status
      title: Health
      examples:
      - status: ok
    Limits:
      properties:
        max_body_bytes:
          type: integer
          title: Max Body Bytes
        max_file_bytes:
          type: integer
          title: Max File Bytes
        max_documents:
          type: integer
          title: Max Documents
        max_sentence_tokens:
          type: integer
          title: Max Sentence Tokens
      type: object
      required:
      - max_body_bytes
      - max_file_bytes
      - max_documents
      - max_sentence_tokens
      title: Limits
    LoadedModel:
      properties:
        name:
          type: string
          title: Name
        kind:
          type: string
          title: Kind
        version:
          type: string
          title: Version
          description: The `model_version` of its replies.
        threshold:
          type: number
          title: Threshold
          description: Its default threshold.
        device:
          type: string
          enum:
          - cpu
          - cuda
          title: Device
      type: object
      required:
      - name
      - kind
      - version
      - threshold
      - device
      title: LoadedModel
    Models:
      properties:
        default:
          type: string
          title: Default
          description: The model of a request that names none.
        models:
          items:
            $ref: '#/components/schemas/LoadedModel'
          type: array
          title: Models
        limits:
          $ref: '#/components/schemas/Limits'
      type: object
      required:
      - default
      - models
      - limits
      title: Models
    Prediction:
      properties:
        model_version:
          type: string
          title: Model Version
        score:
          type: number
          title: Score
          description: The mean probability of the regions, or 0 without any.
        result:
          items:
            $ref: '#/components/schemas/Region'
          type: array
          title: Result
      type: object
      required:
      - model_version
      - score
      - result
      title: Prediction
    Predictions:
      properties:
        results:
          items:
            $ref: '#/components/schemas/Prediction'
          type: array
          title: Results
          description: One for each task, in order.
      type: object
      required:
      - results
      title: Predictions
    Region:
      properties:
        id:
          type: string
          title: Id
          description: Shared by a region and its attributes.
          default: ''
        from_name:
          type: string
          title: From Name
        to_name:
          type: string
          title: To Name
        type:
          type: string
          enum:
          - labels
          - choices
          - textarea
          title: Type
        score:
          type: number
          title: Score
        value:
          $ref: '#/components/schemas/Span'
      type: object
      required:
      - from_name
      - to_name
      - type
      - score
      - value
      title: Region
    DetectReply:
      properties:
        model:
          type: string
          title: Model
        model_version:
          type: string
          title: Model Version
          description: Changes exactly when results can.
        threshold:
          type: number
          title: Threshold
        offset_unit:
          type: string
          enum:
          - codepoint
          - utf16
          title: Offset Unit
        documents:
          items:
            $ref: '#/components/schemas/Document'
          type: array
          title: Documents
          description: One for each document sent, in order.
      type: object
      required:
      - model
      - model_version
      - threshold
      - offset_unit
      - documents
      title: DetectReply
    Sentence:
      properties:
        start:
          type: integer
          minimum: 0.0
          title: Start
        end:
          type: integer
          minimum: 0.0
          title: End
        tokens:
          items:
            $ref: '#/components/schemas/Token'
          type: array
          title: Tokens
      type: object
      required:
      - start
      - end
      - tokens
      title: Sentence
    Span:
      properties:
        start:
          type: integer
          title: Start
        end:
          type: integer
          title: End
        text:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          title: Text
          description: The word, or what a TextArea tag holds.
        labels:
          items:
            type: string
          type: array
          title: Labels
          default: []
        choices:
          items:
            type: string
          type: array
          title: Choices
          default: []
      type: object
      required:
      - start
      - end
      - text
      title: Span
      description: Offsets are code points, end exclusive.
    Token:
      properties:
        index:
          type: integer
          minimum: 0.0
          title: Index
          description: Its place in the sentence, from 0.
        text:
          type: string
          title: Text
          description: 'As sent, from `start` to `end`: it may hold a line break.'
        start:
          type: integer
          minimum: 0.0
          title: Start
          description: Its offset in the document, in `offset_unit`.
        end:
          type: integer
          minimum: 0.0
          title: End
          description: Exclusive.
        lemma:
          type: string
          title: Lemma
          description: Its dictionary form.
        pos:
          type: string
          title: Pos
          description: A Universal Dependencies tag.
        probability:
          type: number
          maximum: 1.0
          minimum: 0.0
          title: Probability
          description: That it is a metaphor. Punctuation and symbols have 0.
        metaphor:
          type: boolean
          title: Metaphor
          description: It is a word, and `probability >= threshold`.
        novelty:
          anyOf:
          - type: number
            maximum: 1.0
            minimum: 0.0
          - type: 'null'
          title: Novelty
          description: 'On a metaphorical content word: 0 is conventional, 1 is novel.'
        subject:
          anyOf:
          - type: integer
          - type: 'null'
          title: Subject
          description: 'On a verb: the `index` of its subject''s head word.'
        object:
          anyOf:
          - type: integer
          - type: 'null'
          title: Object
          description: 'On a verb: the `index` of its object''s head word.'
        kind:
          anyOf:
          - type: string
            enum:
            - direct
            - indirect
          - type: 'null'
          title: Kind
          description: "On a metaphor: `direct` for the image of a simile or an \u201CA is B\u201D, whose\
            \ words keep their basic meaning, and otherwise `indirect`."
        domain:
          anyOf:
          - type: string
          - type: 'null'
          title: Domain
          description: 'On a metaphorical content word: its source domain, if one fits.'
      type: object
      required:
      - index
      - text
      - start
      - end
      - lemma
      - pos
      - probability
      - metaphor
      - novelty
      - subject
      - object
      - kind
      - domain
      title: Token
      description: Every token has every key, null where it does not apply or where the model lacks it.
    DetectRequest:
      additionalProperties: false
      description: Send exactly one of `text`, `texts` and `tokens`. A null field counts as absent.
      properties:
        text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: One document. A blank line ends a sentence. So does a single line break after a
            heading, a list item or a speaker's turn; in wrapped prose it is a space.
          title: Text
        texts:
          anyOf:
          - items:
              type: string
            type: array
            maxItems: 100000
          - type: 'null'
          default: null
          description: Several documents. The reply has one for each, in order, empty ones too.
          title: Texts
        tokens:
          anyOf:
          - items:
              items:
                type: string
              minItems: 1
              type: array
              maxItems: 100000
            type: array
          - type: 'null'
          default: null
          description: One document as sentences of ready-made tokens, which are kept exactly. Offsets
            refer to the tokens joined by single spaces.
          title: Tokens
        model:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: 'A name from `GET /models`. Default: `mrbert`.'
          title: Model
        threshold:
          anyOf:
          - maximum: 1
            minimum: 0
            type: number
          - type: 'null'
          default: null
          description: 'Default: the model''s own.'
          title: Threshold
        line_per_sentence:
          anyOf:
          - type: boolean
          - type: 'null'
          default: null
          description: 'Take each line as one sentence, and rejoin no broken word. Default: false.'
          title: Line Per Sentence
        offset_unit:
          anyOf:
          - enum:
            - codepoint
            - utf16
            type: string
          - type: 'null'
          default: null
          description: '`codepoint` (the default), or `utf16` for JavaScript and Java.'
          title: Offset Unit
        include:
          anyOf:
          - enum:
            - all
            - metaphors
            type: string
          - type: 'null'
          default: null
          description: '`all` (the default), or `metaphors` to list only those tokens. Counts and indices
            stay as with `all`.'
          title: Include
      title: DetectRequest
      type: object
      oneOf:
      - required:
        - text
        properties:
          text:
            type: string
          texts:
            type: 'null'
          tokens:
            type: 'null'
      - required:
        - texts
        properties:
          text:
            type: 'null'
          texts:
            type: array
          tokens:
            type: 'null'
      - required:
        - tokens
        properties:
          text:
            type: 'null'
          texts:
            type: 'null'
          tokens:
            type: array
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: If the server has a key.
    basic:
      type: http
      scheme: basic
      description: The key is the password.
