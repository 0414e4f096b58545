openapi: 3.1.0
info:
  title: Tillbook API
  version: '1'
  description: |
    Create, capture, cancel and refund payments.

    - Amounts are integers of ISO 4217 minor units: 1050 is 10.50 EUR, 1050 JPY or 1.050 KWD.
    - A POST only records the request, so its answer is no reason to ship. Wait for the event `payment.captured`.
    - On that event, read the payment and ship once, unless `fulfillment_hold` is true. Check again on `payment.released`.
    - A request with an unknown field is refused.
    - After a timeout or a 5xx, repeat a POST with the same `Idempotency-Key`.
    - Card numbers and security codes are refused. Send the provider's token.
    - Answers may gain fields. Ignore those that you do not know.
paths:
  /api/v1/balances:
    get:
      operationId: listBalances
      description: |-
        From the ledger, per currency.

        Needs a key with the scope `read`.
      summary: Read balances
      parameters:
      - in: query
        name: as_of
        schema:
          type: string
          format: date
        description: The end of this day in the books. Holds are today's.
      tags:
      - Balances
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Balances'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/customer_tokens:
    post:
      operationId: createCustomerToken
      description: |-
        For a buyer's browser, which can then read that customer's payments and their operations from any origin.

        Needs a key with the scope `read`.
      summary: Mint a customer token
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      tags:
      - Customer tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCustomerTokenRequest'
            examples:
              For five minutes:
                value:
                  customer_id: c-42
                  expires_in: 300
        required: true
      security:
      - apiKey: []
      responses:
        '201':
          description: Created
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CustomerToken'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/discrepancies:
    get:
      operationId: listDiscrepancies
      description: |-
        Newest first.

        Needs a key with the scope `books`.
      summary: List discrepancies
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: payment_id
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: Only this payment's.
      - in: query
        name: status
        schema:
          enum:
          - open
          - repaired
          - dismissed
          - explained
          type: string
          minLength: 1
        description: Only those in this status.
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiscrepancyPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/discrepancies/{id}:
    get:
      operationId: getDiscrepancy
      description: |-
        Staff repair it in the admin.

        Needs a key with the scope `books`.
      summary: Read a discrepancy
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The discrepancy's id.
        required: true
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiscrepancyRecord'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/disputes:
    get:
      operationId: listDisputes
      description: |-
        Newest first.

        Needs a key with the scope `read`.
      summary: List disputes
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: payment_id
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: Only this payment's.
      - in: query
        name: status
        schema:
          enum:
          - open
          - won
          - lost
          type: string
          minLength: 1
        description: Only those in this status.
      tags:
      - Disputes
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DisputePage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/disputes/{id}:
    get:
      operationId: getDispute
      description: |-
        Evidence is submitted at the provider.

        Needs a key with the scope `read`.
      summary: Read a dispute
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The dispute's id.
        required: true
      tags:
      - Disputes
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dispute'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/events:
    get:
      operationId: listEvents
      description: |-
        Oldest first. Resuming with `after` misses none.

        Needs a key with the scope `read`.
      summary: List events
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: payment_id
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: Only this payment's.
      - in: query
        name: type
        schema:
          enum:
          - payment.requires_action
          - payment.processing
          - payment.authorized
          - payment.expiring
          - payment.captured
          - payment.failed
          - payment.canceled
          - payment.held
          - payment.released
          - cancel.failed
          - capture.failed
          - capture.reversed
          - capture.restored
          - refund.succeeded
          - refund.failed
          - refund.reversed
          - dispute.opened
          - dispute.closed
          - discrepancy.repaired
          type: string
          minLength: 1
        description: Only those of this type.
      tags:
      - Events
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/journals:
    get:
      operationId: listJournals
      description: |-
        Newest first.

        Needs a key with the scope `books`.
      summary: List journals
      parameters:
      - in: query
        name: after
        schema:
          type: integer
          maximum: 9223372036854775807
          minimum: 0
          format: int64
        description: The id of the last item that you have.
      - in: query
        name: from
        schema:
          type: string
          format: date
        description: The first day.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: payment_id
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: Only this payment's.
      - in: query
        name: to
        schema:
          type: string
          format: date
        description: The last day.
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JournalPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/journals/{id}:
    get:
      operationId: getJournal
      description: |-
        With its entries.

        Needs a key with the scope `books`.
      summary: Read a journal
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The journal's id.
        required: true
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Journal'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/operations/{id}:
    get:
      operationId: getOperation
      description: |-
        It ends as `succeeded` or `failed`.

        Needs a key with the scope `read`, or a customer token.
      summary: Read an operation
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The operation's id.
        required: true
      tags:
      - Operations
      security:
      - apiKey: []
      - customerToken: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Operation'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payments:
    get:
      operationId: listPayments
      description: |-
        Newest first.

        Needs a key with the scope `read`, or a customer token.
      summary: List payments
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: created_before
        schema:
          type: string
          format: date-time
        description: Only those created earlier.
      - in: query
        name: created_from
        schema:
          type: string
          format: date-time
        description: Only those created then or later.
      - in: query
        name: customer_id
        schema:
          type: string
          minLength: 1
          maxLength: 200
        description: Only this customer's.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: order_id
        schema:
          type: string
          minLength: 1
          maxLength: 200
        description: Only this order's.
      - in: query
        name: status
        schema:
          enum:
          - created
          - requires_action
          - authorized
          - captured
          - partially_refunded
          - refunded
          - failed
          - canceled
          type: string
          minLength: 1
        description: Only those in this status.
      tags:
      - Payments
      security:
      - apiKey: []
      - customerToken: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaymentPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
    post:
      operationId: createPayment
      description: |-
        Answers before the provider is called. Send the buyer to `checkout_url`, and ship on `payment.captured`.

        Needs a key with the scope `pay`.
      summary: Create a payment
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      tags:
      - Payments
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewPaymentRequest'
            examples:
              With a token:
                value:
                  order_id: A-1001
                  amount: 1050
                  currency: EUR
                  payment_method: pm_card_visa
                  capture: automatic
                  customer_id: c-42
              On the provider's page:
                value:
                  order_id: A-1001
                  amount: 1050
                  currency: EUR
                  return_url: https://shop.example.com/orders/A-1001
              By card or iDEAL:
                value:
                  order_id: A-1001
                  amount: 1050
                  currency: EUR
                  payment_method_types:
                  - card
                  - ideal
                  capture: automatic
        required: true
      security:
      - apiKey: []
      responses:
        '201':
          description: Created
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payment'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '409':
          description: |-
            `order_already_has_payment`: The order has a payment that is not failed or canceled.

            `invalid_state`: The payment or the provider account does not allow this now.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                order_already_has_payment:
                  $ref: '#/components/examples/order_already_has_payment'
                invalid_state:
                  $ref: '#/components/examples/invalid_state'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payments/{id}:
    get:
      operationId: getPayment
      description: |-
        While `processing` is true, read it again.

        Needs a key with the scope `read`, or a customer token.
      summary: Read a payment
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The payment's id.
        required: true
      tags:
      - Payments
      security:
      - apiKey: []
      - customerToken: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payment'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payments/{id}/cancel:
    post:
      operationId: cancelPayment
      description: |-
        Possible until it is captured. The order is free for a new payment once the status is `canceled`.

        Needs a key with the scope `pay`.
      summary: Cancel a payment
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      - in: path
        name: id
        schema:
          type: string
        description: The payment's id.
        required: true
      tags:
      - Operations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCancelRequest'
            examples:
              With a reason:
                value:
                  reason: Sold out
      security:
      - apiKey: []
      responses:
        '202':
          description: Accepted
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Operation'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '409':
          description: '`invalid_state`: The payment or the provider account does
            not allow this now.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_state:
                  $ref: '#/components/examples/invalid_state'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payments/{id}/capture:
    post:
      operationId: capturePayment
      description: |-
        There is one capture, and what it leaves is released.

        Needs a key with the scope `pay`.
      summary: Capture a payment
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      - in: path
        name: id
        schema:
          type: string
        description: The payment's id.
        required: true
      tags:
      - Operations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCaptureRequest'
            examples:
              All:
                value: {}
              A part:
                value:
                  amount: 700
      security:
      - apiKey: []
      responses:
        '202':
          description: Accepted
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Operation'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '409':
          description: '`invalid_state`: The payment or the provider account does
            not allow this now.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_state:
                  $ref: '#/components/examples/invalid_state'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payments/{id}/refunds:
    post:
      operationId: refundPayment
      description: |-
        The amount is reserved at once. One that is too high is refused, never lowered.

        Needs a key with the scope `refund`.
      summary: Refund a payment
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      - in: path
        name: id
        schema:
          type: string
        description: The payment's id.
        required: true
      tags:
      - Operations
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewRefundRequest'
            examples:
              A part:
                value:
                  amount: 300
                  reason: Dented tin
              All that remains:
                value: {}
      security:
      - apiKey: []
      responses:
        '202':
          description: Accepted
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Operation'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '409':
          description: |-
            `amount_exceeds_refundable`: Less than this is left to refund.

            `invalid_state`: The payment or the provider account does not allow this now.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                amount_exceeds_refundable:
                  $ref: '#/components/examples/amount_exceeds_refundable'
                invalid_state:
                  $ref: '#/components/examples/invalid_state'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payouts:
    get:
      operationId: listPayouts
      description: |-
        With their deposits.

        Needs a key with the scope `books`.
      summary: List payouts
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: from
        schema:
          type: string
          format: date
        description: The first day.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: to
        schema:
          type: string
          format: date
        description: The last day.
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PayoutPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/payouts/{id}:
    get:
      operationId: getPayout
      description: |-
        With its deposits.

        Needs a key with the scope `books`.
      summary: Read a payout
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The payout's id.
        required: true
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Payout'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/refunds:
    get:
      operationId: listRefunds
      description: |-
        Newest first. One that came back is `reversed`.

        Needs a key with the scope `books`.
      summary: List refunds
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      - in: query
        name: payment_id
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: Only this payment's.
      - in: query
        name: status
        schema:
          enum:
          - pending
          - unknown
          - succeeded
          - failed
          type: string
          minLength: 1
        description: Only those in this status.
      tags:
      - Operations
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RefundPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/refunds/{id}:
    get:
      operationId: getRefund
      description: |-
        By its operation's id.

        Needs a key with the scope `books`.
      summary: Read a refund
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The refund's id.
        required: true
      tags:
      - Operations
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Refund'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/reports/summary:
    get:
      operationId: getSummary
      description: |-
        The same as the admin's reports show.

        Needs a key with the scope `books`.
      summary: Read a period's figures
      parameters:
      - in: query
        name: from
        schema:
          type: string
          format: date
        description: The first day.
        required: true
      - in: query
        name: to
        schema:
          type: string
          format: date
        description: The last day.
        required: true
      tags:
      - Books
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Summary'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/saved_methods:
    get:
      operationId: listSavedMethods
      description: |-
        Newest first.

        Needs a key with the scope `read`.
      summary: List a customer's saved methods
      parameters:
      - in: query
        name: after
        schema:
          type: string
          minLength: 1
          maxLength: 40
        description: The id of the last item that you have.
      - in: query
        name: customer_id
        schema:
          type: string
          minLength: 1
          maxLength: 200
        description: Whose saved methods.
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          maximum: 100
          minimum: 1
          default: 50
        description: The most items on a page.
      tags:
      - Saved methods
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedMethodPage'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/saved_methods/{id}:
    get:
      operationId: getSavedMethod
      description: |-
        Also one that is removed.

        Needs a key with the scope `read`.
      summary: Read a saved method
      parameters:
      - in: path
        name: id
        schema:
          type: string
        description: The savedmethod's id.
        required: true
      tags:
      - Saved methods
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedMethod'
        '400':
          description: '`invalid_request`: `fields` names what is wrong. Unknown fields
            and card data are wrong too.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/saved_methods/{id}/remove:
    post:
      operationId: removeSavedMethod
      description: |-
        It cannot be charged from now on, and the provider is told to forget it.

        Needs a key with the scope `pay`.
      summary: Remove a saved method
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          pattern: ^[!-~][ -~]{0,254}$
          examples:
          - checkout-A-1001-1
        description: Names this request. A repeat with the same key gets the first
          answer, and does nothing twice.
        required: true
      - in: path
        name: id
        schema:
          type: string
        description: The savedmethod's id.
        required: true
      tags:
      - Saved methods
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NoBodyRequest'
            examples: {}
      security:
      - apiKey: []
      responses:
        '200':
          description: OK
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Idempotent-Replayed:
              $ref: '#/components/headers/Idempotent-Replayed'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedMethod'
        '400':
          description: |-
            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.

            `idempotency_key_missing`: Every POST needs an `Idempotency-Key`.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
                idempotency_key_missing:
                  $ref: '#/components/examples/idempotency_key_missing'
        '401':
          description: '`unauthorized`: The key or token is missing, unknown, expired
            or revoked.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unauthorized:
                  $ref: '#/components/examples/unauthorized'
        '403':
          description: '`missing_scope`: The key lacks the scope, or the route is
            closed to customer tokens.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                missing_scope:
                  $ref: '#/components/examples/missing_scope'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '422':
          description: '`idempotency_key_reused`: The key was used for a different
            request.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                idempotency_key_reused:
                  $ref: '#/components/examples/idempotency_key_reused'
        '429':
          description: '`rate_limited`: Too many requests. Repeat this one after `Retry-After`
            seconds.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                rate_limited:
                  $ref: '#/components/examples/rate_limited'
        '500':
          description: '`internal_error`: Repeat the request with the same key.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                internal_error:
                  $ref: '#/components/examples/internal_error'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
  /api/v1/provider/webhooks/{account_id}:
    post:
      operationId: receiveProviderWebhook
      summary: Take in a provider's webhook
      description: The body and its signature are the provider's own. It takes no
        API key.
      tags:
      - Providers
      security: []
      parameters:
      - name: account_id
        in: path
        required: true
        description: The provider account's id.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
      responses:
        '200':
          description: Stored. It is applied later.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            text/plain:
              schema:
                type: string
              example: '[accepted]'
        '400':
          description: |-
            `invalid_signature`: The webhook is not signed with the account's secret.

            `invalid_request`: `fields` names what is wrong. Unknown fields and card data are wrong too.
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                invalid_signature:
                  $ref: '#/components/examples/invalid_signature'
                invalid_request:
                  $ref: '#/components/examples/invalid_request'
        '404':
          description: '`not_found`: There is no such object, or it is someone else''s.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                not_found:
                  $ref: '#/components/examples/not_found'
        '411':
          description: '`length_required`: Send the body with a `Content-Length`,
            not in chunks.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                length_required:
                  $ref: '#/components/examples/length_required'
        '413':
          description: '`body_too_large`: The body is over the limit.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                body_too_large:
                  $ref: '#/components/examples/body_too_large'
        '503':
          description: '`unavailable`: The server is past its capacity, or its database
            is away. Repeat it after `Retry-After`.'
          headers:
            Request-Id:
              $ref: '#/components/headers/Request-Id'
            Retry-After:
              $ref: '#/components/headers/Retry-After'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
              examples:
                unavailable:
                  $ref: '#/components/examples/unavailable'
components:
  schemas:
    BrowserRequest:
      type: object
      description: The buyer's browser, for 3D Secure. It is kept, encrypted, only
        until the payment is authorized or over.
      properties:
        user_agent:
          type:
          - string
          - 'null'
          description: Its User-Agent header.
          maxLength: 2048
        accept_header:
          type:
          - string
          - 'null'
          description: Its Accept header.
          maxLength: 2048
        language:
          type:
          - string
          - 'null'
          description: '`navigator.language`.'
          maxLength: 35
        color_depth:
          type: integer
          maximum: 64
          minimum: 1
          description: '`screen.colorDepth`.'
        screen_width:
          type: integer
          maximum: 999999
          minimum: 0
          description: '`screen.width`.'
        screen_height:
          type: integer
          maximum: 999999
          minimum: 0
          description: '`screen.height`.'
        time_zone_offset:
          type: integer
          maximum: 1440
          minimum: -1440
          description: '`getTimezoneOffset()`.'
        ip_address:
          type:
          - string
          - 'null'
          description: Where the buyer's request came from.
          maxLength: 45
      additionalProperties: false
    NewCancelRequest:
      type: object
      description: Why a payment that has not been captured is to be canceled.
      properties:
        reason:
          type:
          - string
          - 'null'
          description: For your staff. The buyer does not see it.
          maxLength: 1000
      additionalProperties: false
    NewCaptureRequest:
      type: object
      description: How much of an authorized payment to charge. A payment is captured
        once.
      properties:
        amount:
          type: integer
          maximum: 999999999999
          minimum: 1
          format: int64
          description: By default all that is authorized. The rest is released.
      additionalProperties: false
    NewCustomerTokenRequest:
      type: object
      description: Whose payments a buyer's browser may read, and for how long.
      properties:
        customer_id:
          type: string
          minLength: 1
          description: As you gave it when creating the payments.
          maxLength: 200
        expires_in:
          type: integer
          maximum: 3600
          minimum: 1
          default: 900
          description: The token's lifetime in seconds.
      required:
      - customer_id
      additionalProperties: false
    NewPaymentRequest:
      type: object
      description: 'A payment to take for one order: on the provider''s page, with
        a saved method or with a provider''s token.'
      properties:
        order_id:
          type: string
          minLength: 1
          description: Your id of the order. An order has one payment at a time.
          maxLength: 200
        amount:
          type: integer
          maximum: 999999999999
          minimum: 1
          format: int64
          description: 'In minor units of ISO 4217: 1050 is 10.50 EUR, 1050 JPY or
            1.050 KWD.'
        currency:
          type: string
          minLength: 3
          description: An ISO 4217 code, in either case.
          maxLength: 3
        payment_method:
          type:
          - string
          - 'null'
          minLength: 1
          description: A token of the provider. Without one, the buyer pays on the
            provider's page.
          maxLength: 255
        payment_method_types:
          type:
          - array
          - 'null'
          items:
            enum:
            - card
            - apple_pay
            - google_pay
            - ideal
            - bancontact
            - sepa_debit
            - klarna
            type: string
          description: What the provider's page offers. By default, cards.
          maxItems: 20
          minItems: 1
        order_lines:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/OrderLineRequest'
          description: They must add up to the amount. Klarna needs them.
          maxItems: 100
          minItems: 1
        save_method:
          type: boolean
          description: Keep what the buyer pays with, for `customer_id`. Ask them
            first.
        saved_method_id:
          type:
          - string
          - 'null'
          minLength: 1
          description: Charge this saved method of `customer_id`.
          maxLength: 40
        usage:
          enum:
          - buyer_present
          - subscription
          - unscheduled
          type: string
          description: Of a saved method or a token. By default `buyer_present`.
        browser:
          oneOf:
          - $ref: '#/components/schemas/BrowserRequest'
          - type: 'null'
        capture:
          enum:
          - manual
          - automatic
          type: string
          default: manual
          description: '`automatic` captures once it is authorized.'
        return_url:
          type:
          - string
          - 'null'
          description: On one of the merchant's return hosts.
          maxLength: 2000
        customer_id:
          type:
          - string
          - 'null'
          description: Your id of the buyer.
          maxLength: 200
        provider_customer_id:
          type:
          - string
          - 'null'
          description: The provider's customer that a saved card is under.
          maxLength: 200
        customer_email:
          description: The buyer's address.
          oneOf:
          - type:
            - string
            - 'null'
            format: email
            maxLength: 254
          - type: string
            maxLength: 0
        customer_country:
          description: Where the buyer lives, such as NL.
          oneOf:
          - type:
            - string
            - 'null'
            pattern: ^[A-Z]{2}$
            maxLength: 2
          - type: string
            maxLength: 0
        description:
          type:
          - string
          - 'null'
          description: Shown to the buyer on the provider's page.
          maxLength: 1000
        metadata:
          type:
          - object
          - 'null'
          additionalProperties: {}
          description: Any JSON object, up to 8 KiB and 5 levels.
      required:
      - amount
      - currency
      - order_id
      additionalProperties: false
    NewRefundRequest:
      type: object
      description: How much of a captured payment to give back, and why. A payment
        can have several refunds.
      properties:
        amount:
          type: integer
          maximum: 999999999999
          minimum: 1
          format: int64
          description: By default all that remains.
        reason:
          type:
          - string
          - 'null'
          description: For your staff. The buyer does not see it.
          maxLength: 1000
      additionalProperties: false
    NoBodyRequest:
      type: object
      description: It has no fields.
      additionalProperties: false
    OrderLineRequest:
      type: object
      description: Shipping is a line too. A discount is part of the prices.
      properties:
        name:
          type: string
          minLength: 1
          description: Shown to the buyer.
          maxLength: 200
        quantity:
          type: integer
          maximum: 999999
          minimum: 1
          description: How many.
        unit_amount:
          type: integer
          maximum: 999999999999
          minimum: 1
          format: int64
          description: The price of one, with tax, in minor units.
      required:
      - name
      - quantity
      - unit_amount
      additionalProperties: false
    Payout:
      type: object
      description: Money that the provider sent to the bank. Amounts are in minor
        units.
      properties:
        id:
          type: string
          description: The payout's id.
          examples:
          - pout_01kdb2y6s3h8d4q9f7v2a5n1we
        provider:
          type: string
          description: Who sent it.
          examples:
          - stripe
        provider_account_id:
          type: string
          description: From which account.
          examples:
          - acc_01kd3t8m4p2x7c5v9b1n6q0rse
        provider_reference:
          type: string
          description: The provider's id of it.
          examples:
          - po_1Qx7Lm2eZvKYlo2C
        status:
          type: string
          description: '`in_transit`, `settled`, `differs`, `written_off`, `failed`,
            `before_start` or `withdrawn`.'
          examples:
          - settled
        amount:
          type: integer
          format: int64
          description: Negative if the provider took money from the bank.
          examples:
          - 1009
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
        outstanding:
          type: integer
          format: int64
          description: Neither deposited nor given up.
          examples:
          - 0
        bank_fee:
          type: integer
          format: int64
          description: What the bank kept.
          examples:
          - 0
        written_off:
          type: integer
          format: int64
          description: What was given up.
          examples:
          - 0
        arrives_on:
          type:
          - string
          - 'null'
          description: When the provider expects it at the bank.
          examples:
          - '2026-12-01'
          format: date
        created_at:
          type: string
          description: When it was made.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        deposits:
          type: array
          description: The bank lines that it is matched to.
          items:
            type: object
            description: A bank line, or its share of one.
            properties:
              bank_account_id:
                type: string
                description: Where it arrived.
                examples:
                - bnk_01kd3t9a1f5h8k2m6p4s7w0ycd
              booked_on:
                type: string
                description: The bank's date.
                examples:
                - '2026-12-01'
                format: date
              amount:
                type: integer
                format: int64
                description: In the payout's currency.
                examples:
                - 1009
            required:
            - bank_account_id
            - booked_on
            - amount
      required:
      - id
      - provider
      - provider_account_id
      - provider_reference
      - status
      - amount
      - currency
      - outstanding
      - bank_fee
      - written_off
      - arrives_on
      - created_at
      - deposits
    PayoutPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: The last that was heard of first.
          items:
            $ref: '#/components/schemas/Payout'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Journal:
      type: object
      description: One fact in the ledger. It never changes.
      properties:
        id:
          type: integer
          format: int64
          description: The journal's id. Ids are not in the order of commits.
          examples:
          - 42
        date:
          type: string
          description: Its day in the books.
          examples:
          - '2026-12-01'
          format: date
        description:
          type: string
          description: For people.
          examples:
          - Capture of 10.50 EUR on order A-1001
        payment_id:
          type:
          - string
          - 'null'
          description: The payment that it is about.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        posted_at:
          type: string
          description: When it was written.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        entries:
          type: array
          description: They add up to zero in each currency.
          items:
            type: object
            description: One side.
            properties:
              account:
                type: string
                description: The kind of account.
                examples:
                - processor_receivable
              account_of:
                type:
                - string
                - 'null'
                description: The provider or bank account.
                examples:
                - acc_01kd3t8m4p2x7c5v9b1n6q0rse
              amount:
                type: integer
                format: int64
                description: In minor units. A debit is positive.
                examples:
                - 1050
              currency:
                type: string
                description: An ISO 4217 code, in upper case.
                examples:
                - EUR
            required:
            - account
            - account_of
            - amount
            - currency
      required:
      - id
      - date
      - description
      - payment_id
      - posted_at
      - entries
    JournalPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/Journal'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    DiscrepancyRecord:
      type: object
      description: A difference between the books and a report or a statement.
      properties:
        id:
          type: string
          description: The discrepancy's id.
          examples:
          - dsc_01kdb2y6s3h8d4q9f7v2a5n1we
        kind:
          type: string
          description: What differs.
          examples:
          - external_only
        status:
          type: string
          description: '`open`, `repaired`, `dismissed` or `explained`.'
          examples:
          - open
        risk:
          type: string
          description: A high one holds its amount.
          enum:
          - high
          - medium
          - low
        amount:
          type: integer
          format: int64
          description: What is at stake, in minor units. For a difference, theirs
            less ours.
          examples:
          - 1050
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
        summary:
          type: string
          description: For people.
          examples:
          - The provider reports 10.50 EUR as “capture”, and nothing of ours explains
            it
        provider_account_id:
          type: string
          description: Whose books it is in.
          examples:
          - acc_01kd3t8m4p2x7c5v9b1n6q0rse
        payment_id:
          type:
          - string
          - 'null'
          description: The payment that it is about.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        payout_id:
          type:
          - string
          - 'null'
          description: The payout that it is about.
          examples:
          - pout_01kdb2y6s3h8d4q9f7v2a5n1we
        created_at:
          type: string
          description: When it was found.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        closed_at:
          type:
          - string
          - 'null'
          description: When it was closed.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
      required:
      - id
      - kind
      - status
      - risk
      - amount
      - currency
      - summary
      - provider_account_id
      - payment_id
      - payout_id
      - created_at
      - closed_at
    DiscrepancyPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/DiscrepancyRecord'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Summary:
      type: object
      description: The merchant's figures.
      properties:
        results:
          type: array
          description: One for each currency.
          items:
            type: object
            description: A period's figures in one currency, in minor units.
            properties:
              currency:
                type: string
                description: An ISO 4217 code, in upper case.
                examples:
                - EUR
              sales:
                type: integer
                format: int64
                description: Captures, less those that were taken back.
                examples:
                - 1050
              refunds:
                type: integer
                format: int64
                description: Refunds, less those that came back.
                examples:
                - 0
              chargebacks:
                type: integer
                format: int64
                description: Chargebacks, less those that were given back.
                examples:
                - 0
              fees:
                type: integer
                format: int64
                description: What the providers charged.
                examples:
                - 41
              net:
                type: integer
                format: int64
                description: The first, less the other three.
                examples:
                - 1009
            required:
            - currency
            - sales
            - refunds
            - chargebacks
            - fees
            - net
      required:
      - results
    Payment:
      type: object
      description: One order's payment. Amounts are in minor units of its currency.
      properties:
        id:
          type: string
          description: The payment's id.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        order_id:
          type: string
          description: Your id of the order.
          examples:
          - A-1001
        status:
          type: string
          description: Where the payment stands.
          enum:
          - created
          - requires_action
          - authorized
          - captured
          - partially_refunded
          - refunded
          - failed
          - canceled
        processing:
          type: boolean
          description: An operation is open, so the status may be about to change.
          examples:
          - false
        amount:
          type: integer
          format: int64
          description: What was asked for. It never changes.
          examples:
          - 1050
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
        authorized_amount:
          type: integer
          format: int64
          description: What the card's issuer agreed to.
          examples:
          - 0
        captured_amount:
          type: integer
          format: int64
          description: What was taken.
          examples:
          - 0
        refunded_amount:
          type: integer
          format: int64
          description: What was given back.
          examples:
          - 0
        pending_refund_amount:
          type: integer
          format: int64
          description: Reserved by refunds whose outcome is not known yet.
          examples:
          - 0
        refundable_amount:
          type: integer
          format: int64
          description: The most that a new refund can be.
          examples:
          - 0
        disputed_amount:
          type: integer
          format: int64
          description: In chargebacks and appeals that are open or lost.
          examples:
          - 0
        fulfillment_hold:
          type: boolean
          description: Do not ship while this is true.
          examples:
          - false
        livemode:
          type: boolean
          description: The money is real.
          examples:
          - false
        allowed_actions:
          type: array
          description: What can be asked now.
          items:
            type: string
            description: A request.
            enum:
            - capture
            - cancel
            - refund
        next_action:
          type:
          - object
          - 'null'
          description: What the buyer has to do, while the status is `requires_action`
            and no debit is under way.
          properties:
            type:
              type: string
              description: How.
              enum:
              - redirect
            url:
              type: string
              description: Where to send the buyer.
              examples:
              - https://pay.example.com/checkout/pay_01kd3v0q7e8xk2m5t9w4c6r1za.kX3v
          required:
          - type
          - url
        checkout_url:
          type:
          - string
          - 'null'
          description: The buyer's page, until the payment is authorized or over.
          examples:
          - https://pay.example.com/checkout/pay_01kd3v0q7e8xk2m5t9w4c6r1za.kX3v
        capture:
          type: string
          description: Whether Tillbook captures by itself.
          enum:
          - manual
          - automatic
        capture_before:
          type:
          - string
          - 'null'
          description: When the hold on the card lapses.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        card:
          type:
          - object
          - 'null'
          description: All that is kept of the card.
          properties:
            brand:
              type: string
              description: Its scheme.
              examples:
              - visa
            last4:
              type: string
              description: Its end.
              examples:
              - '4242'
          required:
          - brand
          - last4
        failure:
          type:
          - object
          - 'null'
          description: Why it failed, or why the last try did.
          properties:
            code:
              type: string
              description: For programs.
              examples:
              - card_declined
            message:
              type: string
              description: For people.
              examples:
              - Your card was declined.
          required:
          - code
          - message
        customer_id:
          type:
          - string
          - 'null'
          description: Your id of the buyer.
          examples:
          - c-42
        customer_email:
          type:
          - string
          - 'null'
          description: The buyer's address.
          examples:
          - ada@example.com
        description:
          type:
          - string
          - 'null'
          description: As you gave it.
          examples:
          - Green tea, 250 g
        metadata:
          type: object
          description: As you gave it. Absent for a customer token.
          examples:
          - {}
        return_url:
          type:
          - string
          - 'null'
          description: Where the buyer ends up.
          examples:
          - https://shop.example.com/orders/A-1001
        created_at:
          type: string
          description: When it was created.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        version:
          type: integer
          format: int64
          description: Rises with each change. Of two copies, keep the higher.
          examples:
          - 1
        origin:
          type: string
          description: '`provider` if another system made it.'
          enum:
          - api
          - provider
        provider:
          type: string
          description: Who handles it. Absent for a customer token.
          examples:
          - stripe
        provider_reference:
          type:
          - string
          - 'null'
          description: The provider's id of it. Absent for a customer token.
          examples:
          - pi_3Qx7Lm2eZvKYlo2C
        payment_method_type:
          type: string
          description: How the buyer has paid. Until that is known, the first that
            was offered.
          examples:
          - card
        saved_method_id:
          type:
          - string
          - 'null'
          description: The saved method that it is charged to, or that it has saved.
          examples:
          - sm_01kd3v0r4c6w1h9q3z7e5m2bxn
        result_expected_by:
          type:
          - string
          - 'null'
          description: Set while a debit is under way. The buyer has nothing more
            to do.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        returnable_until:
          type:
          - string
          - 'null'
          description: Until when the buyer's bank can take a debit back without a
            cause.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        confirmed_before_funds:
          type: boolean
          description: The provider confirms this method before the buyer's bank has
            seen it.
          examples:
          - false
        fee:
          type:
          - integer
          - 'null'
          format: int64
          description: All that the provider charged for it. Null until the provider
            has reported it, and in events. Absent for a customer token.
          examples:
          - 41
        net:
          type:
          - integer
          - 'null'
          format: int64
          description: What is left of it after refunds, chargebacks and fees. Null
            until the provider has reported it, and in events. Absent for a customer
            token.
          examples:
          - 1009
        settlement_currency:
          type:
          - string
          - 'null'
          description: That of `fee` and `net`. Null until the provider has reported
            it, and in events. Absent for a customer token.
          examples:
          - EUR
        operations:
          type: array
          description: Oldest first.
          items:
            $ref: '#/components/schemas/Operation'
      required:
      - id
      - order_id
      - status
      - processing
      - amount
      - currency
      - authorized_amount
      - captured_amount
      - refunded_amount
      - pending_refund_amount
      - refundable_amount
      - disputed_amount
      - fulfillment_hold
      - livemode
      - allowed_actions
      - next_action
      - checkout_url
      - capture
      - capture_before
      - card
      - failure
      - customer_id
      - customer_email
      - description
      - return_url
      - created_at
      - version
      - operations
    PaymentPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/Payment'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Operation:
      type: object
      description: One thing asked of the provider, or done by it.
      properties:
        id:
          type: string
          description: The operation's id.
          examples:
          - op_01kd3v0q7f2b9n6d1s8y5h3jtc
        payment_id:
          type: string
          description: The payment that it belongs to.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        kind:
          type: string
          description: What it does.
          enum:
          - authorize
          - capture
          - cancel
          - refund
          - release
          - capture_reversal
          - refund_reversal
        status:
          type: string
          description: '`unknown` is no failure: it may have happened, and is being
            looked up.'
          enum:
          - pending
          - unknown
          - succeeded
          - failed
        amount:
          type: integer
          format: int64
          description: In minor units of the payment's currency.
          examples:
          - 1050
        failure:
          type:
          - object
          - 'null'
          description: Why it failed, or why the last try did.
          properties:
            code:
              type: string
              description: For programs.
              examples:
              - card_declined
            message:
              type: string
              description: For people.
              examples:
              - Your card was declined.
          required:
          - code
          - message
        origin:
          type: string
          description: Who started it.
          enum:
          - storefront
          - staff
          - system
          - provider
        reason:
          type:
          - string
          - 'null'
          description: As it was given. Always null for a customer token.
          examples:
          - Sold out
        follows:
          type:
          - string
          - 'null'
          description: The operation that this one reverses or makes good.
          examples:
          - op_01kd3v0q7f0a4m7c2r9x6g1hsb
        reversed:
          type: boolean
          description: It succeeded, and the provider then took it back.
          examples:
          - false
        created_at:
          type: string
          description: When it was created.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
      required:
      - id
      - payment_id
      - kind
      - status
      - amount
      - failure
      - origin
      - reason
      - follows
      - reversed
      - created_at
    Refund:
      type: object
      description: An operation that gives money back.
      properties:
        id:
          type: string
          description: The operation's id.
          examples:
          - op_01kd3v0q7f2b9n6d1s8y5h3jtc
        payment_id:
          type: string
          description: The payment that it belongs to.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        kind:
          type: string
          description: What it does.
          enum:
          - authorize
          - capture
          - cancel
          - refund
          - release
          - capture_reversal
          - refund_reversal
        status:
          type: string
          description: '`unknown` is no failure: it may have happened, and is being
            looked up.'
          enum:
          - pending
          - unknown
          - succeeded
          - failed
        amount:
          type: integer
          format: int64
          description: In minor units of the payment's currency.
          examples:
          - 1050
        failure:
          type:
          - object
          - 'null'
          description: Why it failed, or why the last try did.
          properties:
            code:
              type: string
              description: For programs.
              examples:
              - card_declined
            message:
              type: string
              description: For people.
              examples:
              - Your card was declined.
          required:
          - code
          - message
        origin:
          type: string
          description: Who started it.
          enum:
          - storefront
          - staff
          - system
          - provider
        reason:
          type:
          - string
          - 'null'
          description: As it was given. Always null for a customer token.
          examples:
          - Sold out
        follows:
          type:
          - string
          - 'null'
          description: The operation that this one reverses or makes good.
          examples:
          - op_01kd3v0q7f0a4m7c2r9x6g1hsb
        reversed:
          type: boolean
          description: It succeeded, and the provider then took it back.
          examples:
          - false
        created_at:
          type: string
          description: When it was created.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
      required:
      - id
      - payment_id
      - kind
      - status
      - amount
      - failure
      - origin
      - reason
      - follows
      - reversed
      - created_at
      - currency
    RefundPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/Refund'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Dispute:
      type: object
      description: A claim by the buyer's bank.
      properties:
        id:
          type: string
          description: The dispute's id.
          examples:
          - dsp_01kd9x4r2g7c3p8e5t1z6k0mvd
        payment_id:
          type: string
          description: The payment that it is about. A payment may have several.
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        status:
          type: string
          description: '`won` also stands for an inquiry that ended without a chargeback.'
          enum:
          - open
          - won
          - lost
        stage:
          type: string
          description: How far it has gone. An inquiry takes no money.
          enum:
          - inquiry
          - chargeback
          - appeal
        amount:
          type: integer
          format: int64
          description: In minor units of the payment's currency.
          examples:
          - 1050
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
        reason:
          type:
          - string
          - 'null'
          description: In the provider's words.
          examples:
          - fraudulent
        reason_description:
          type: string
          description: In plain words.
          examples:
          - The cardholder says that they did not make this payment.
        needs_response:
          type: boolean
          description: The bank waits for your evidence.
          examples:
          - false
        respond_by:
          type:
          - string
          - 'null'
          description: The deadline for evidence at this stage, if the provider has
            given one.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
      required:
      - id
      - payment_id
      - status
      - stage
      - amount
      - currency
      - reason
      - reason_description
      - needs_response
      - respond_by
    DisputePage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/Dispute'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Discrepancy:
      type: object
      description: A difference between the books and a report, which staff have repaired.
      properties:
        id:
          type: string
          description: The discrepancy's id.
          examples:
          - dis_01kdb2y6s3h8d4q9f7v2a5n1we
        kind:
          type: string
          description: What differed.
          examples:
          - external_only
        amount:
          type: integer
          format: int64
          description: In minor units.
          examples:
          - 1050
        currency:
          type: string
          description: An ISO 4217 code, in upper case.
          examples:
          - EUR
        repair:
          type: string
          description: What was done.
          examples:
          - import_operation
      required:
      - id
      - kind
      - amount
      - currency
      - repair
    Event:
      type: object
      description: Something that happened. The feed and the deliveries give the same
        JSON.
      properties:
        id:
          type: string
          description: Skip an id that you have seen.
          examples:
          - evt_01kd3v0s1j5e8r2g4w7b9p6nxf
        type:
          type: string
          description: What happened.
          enum:
          - payment.requires_action
          - payment.processing
          - payment.authorized
          - payment.expiring
          - payment.captured
          - payment.failed
          - payment.canceled
          - payment.held
          - payment.released
          - cancel.failed
          - capture.failed
          - capture.reversed
          - capture.restored
          - refund.succeeded
          - refund.failed
          - refund.reversed
          - dispute.opened
          - dispute.closed
          - discrepancy.repaired
        created_at:
          type: string
          description: When it happened.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
        data:
          type: object
          description: The payment as it then stood, and what else the event is about.
          properties:
            payment:
              description: Null only in `discrepancy.repaired`.
              oneOf:
              - $ref: '#/components/schemas/Payment'
              - type: 'null'
            operation:
              $ref: '#/components/schemas/Operation'
            dispute:
              $ref: '#/components/schemas/Dispute'
            discrepancy:
              $ref: '#/components/schemas/Discrepancy'
          required:
          - payment
      required:
      - id
      - type
      - created_at
      - data
    EventPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Oldest first.
          items:
            $ref: '#/components/schemas/Event'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    Balances:
      type: object
      description: The merchant's balances.
      properties:
        results:
          type: array
          description: One for each currency.
          items:
            type: object
            description: The merchant's money in one currency, in minor units.
            properties:
              currency:
                type: string
                description: An ISO 4217 code, in upper case.
                examples:
                - EUR
              payable:
                type: integer
                format: int64
                description: Captured, less refunded.
                examples:
                - 1050
              held:
                type: integer
                format: int64
                description: Held back until a discrepancy is settled.
                examples:
                - 0
              releasable:
                type: integer
                format: int64
                description: Payable less fees, chargebacks, conversion, write-offs
                  and holds. It may be negative.
                examples:
                - 1009
            required:
            - currency
            - payable
            - held
            - releasable
      required:
      - results
    SavedMethod:
      type: object
      description: A card or a bank account that a customer can be charged on again.
      properties:
        id:
          type: string
          description: Give it as `saved_method_id`.
          examples:
          - sm_01kd3v0r4c6w1h9q3z7e5m2bxn
        customer_id:
          type:
          - string
          - 'null'
          description: Whose it is. Null once it is removed.
          examples:
          - c-42
        type:
          type: string
          description: The payment method.
          examples:
          - card
        brand:
          type:
          - string
          - 'null'
          description: Of a card.
          examples:
          - visa
        last4:
          type:
          - string
          - 'null'
          description: The end of the card's number or of the IBAN.
          examples:
          - '4242'
        expires:
          type:
          - string
          - 'null'
          description: A card's last month, as it was when it was saved.
          examples:
          - 2030-03
        removed:
          type: boolean
          description: It can no longer be charged.
          examples:
          - false
        created_at:
          type: string
          description: When it was saved.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
      required:
      - id
      - customer_id
      - type
      - brand
      - last4
      - expires
      - removed
      - created_at
    SavedMethodPage:
      type: object
      description: One page of a list.
      properties:
        results:
          type: array
          description: Newest first.
          items:
            $ref: '#/components/schemas/SavedMethod'
        next:
          type:
          - string
          - 'null'
          description: The URL of the next page, or null on the last.
          examples:
          - null
      required:
      - results
      - next
    CustomerToken:
      type: object
      description: Lets a browser read one customer's payments.
      properties:
        token:
          type: string
          description: 'Send it as `Authorization: Bearer TOKEN`.'
          examples:
          - tb_customer_WyJrZXlfMDFr.q7Zt
        customer_id:
          type: string
          description: Whose payments it reads.
          examples:
          - c-42
        expires_at:
          type: string
          description: When it stops working, unless its API key is revoked before.
          examples:
          - '2026-12-01T09:30:00.000Z'
          format: date-time
      required:
      - token
      - customer_id
      - expires_at
    Problem:
      type: object
      description: An error, as RFC 9457 has it.
      properties:
        type:
          type: string
          description: Always `about:blank`.
          examples:
          - about:blank
        title:
          type: string
          description: The status in words.
          examples:
          - Conflict
        status:
          type: integer
          format: int64
          description: The HTTP status.
          examples:
          - 409
        code:
          type: string
          description: 'Stable: branch on this.'
          enum:
          - invalid_request
          - idempotency_key_missing
          - invalid_signature
          - unauthorized
          - missing_scope
          - not_found
          - method_not_allowed
          - invalid_state
          - order_already_has_payment
          - amount_exceeds_refundable
          - length_required
          - body_too_large
          - idempotency_key_reused
          - rate_limited
          - internal_error
          - unavailable
        detail:
          type: string
          description: For people.
          examples:
          - The payment is canceled.
        request_id:
          type: string
          description: Finds the request in the server's log.
          examples:
          - req_01kd3v0q7d6w1k4s8v3b5q9ryg
        fields:
          type: object
          description: 'With `invalid_request`: what is wrong with each field.'
          additionalProperties:
            type: array
            items:
              type: string
        payment_id:
          type: string
          description: 'With `order_already_has_payment`: that payment.'
          examples:
          - pay_01kd3v0q7e8xk2m5t9w4c6r1za
        refundable_amount:
          type: integer
          format: int64
          description: 'With `amount_exceeds_refundable`: what is left.'
          examples:
          - 300
      required:
      - type
      - title
      - status
      - code
      - detail
      - request_id
  headers:
    Request-Id:
      description: Finds the request in the log.
      required: true
      schema:
        type: string
    Retry-After:
      description: Seconds to wait.
      required: true
      schema:
        type: integer
    Idempotent-Replayed:
      description: Set on the answer to a repeat.
      schema:
        const: 'true'
  examples:
    invalid_request:
      summary: invalid_request
      value:
        type: about:blank
        title: Bad Request
        status: 400
        code: invalid_request
        detail: '`fields` names what is wrong. Unknown fields and card data are wrong
          too.'
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
        fields:
          amount:
          - This field is required.
    idempotency_key_missing:
      summary: idempotency_key_missing
      value:
        type: about:blank
        title: Bad Request
        status: 400
        code: idempotency_key_missing
        detail: Every POST needs an `Idempotency-Key`.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    invalid_signature:
      summary: invalid_signature
      value:
        type: about:blank
        title: Bad Request
        status: 400
        code: invalid_signature
        detail: The webhook is not signed with the account's secret.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    unauthorized:
      summary: unauthorized
      value:
        type: about:blank
        title: Unauthorized
        status: 401
        code: unauthorized
        detail: The key or token is missing, unknown, expired or revoked.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    missing_scope:
      summary: missing_scope
      value:
        type: about:blank
        title: Forbidden
        status: 403
        code: missing_scope
        detail: The key lacks the scope, or the route is closed to customer tokens.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    not_found:
      summary: not_found
      value:
        type: about:blank
        title: Not Found
        status: 404
        code: not_found
        detail: There is no such object, or it is someone else's.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    method_not_allowed:
      summary: method_not_allowed
      value:
        type: about:blank
        title: Method Not Allowed
        status: 405
        code: method_not_allowed
        detail: The route does not take this method.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    invalid_state:
      summary: invalid_state
      value:
        type: about:blank
        title: Conflict
        status: 409
        code: invalid_state
        detail: The payment or the provider account does not allow this now.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    order_already_has_payment:
      summary: order_already_has_payment
      value:
        type: about:blank
        title: Conflict
        status: 409
        code: order_already_has_payment
        detail: The order has a payment that is not failed or canceled.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
        payment_id: pay_01kd3v0q7e8xk2m5t9w4c6r1za
    amount_exceeds_refundable:
      summary: amount_exceeds_refundable
      value:
        type: about:blank
        title: Conflict
        status: 409
        code: amount_exceeds_refundable
        detail: Less than this is left to refund.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
        refundable_amount: 300
    length_required:
      summary: length_required
      value:
        type: about:blank
        title: Length Required
        status: 411
        code: length_required
        detail: Send the body with a `Content-Length`, not in chunks.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    body_too_large:
      summary: body_too_large
      value:
        type: about:blank
        title: Request Entity Too Large
        status: 413
        code: body_too_large
        detail: The body is over the limit.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    idempotency_key_reused:
      summary: idempotency_key_reused
      value:
        type: about:blank
        title: Unprocessable Entity
        status: 422
        code: idempotency_key_reused
        detail: The key was used for a different request.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    rate_limited:
      summary: rate_limited
      value:
        type: about:blank
        title: Too Many Requests
        status: 429
        code: rate_limited
        detail: Too many requests. Repeat this one after `Retry-After` seconds.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    internal_error:
      summary: internal_error
      value:
        type: about:blank
        title: Internal Server Error
        status: 500
        code: internal_error
        detail: Repeat the request with the same key.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
    unavailable:
      summary: unavailable
      value:
        type: about:blank
        title: Service Unavailable
        status: 503
        code: unavailable
        detail: The server is past its capacity, or its database is away. Repeat it
          after `Retry-After`.
        request_id: req_01kd3v0q7d6w1k4s8v3b5q9ryg
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: A merchant's key. Keep it on the server.
    customerToken:
      type: http
      scheme: bearer
      description: From `POST /api/v1/customer_tokens`.
tags:
- name: Payments
  description: One for each order.
- name: Operations
  description: What is asked of the provider. Each is answered 202, and ends later.
- name: Saved methods
  description: What a customer can be charged on again.
- name: Events
  description: The feed, and the same events as signed webhooks.
- name: Balances
  description: What the merchant is owed.
- name: Books
  description: What reconciliation and the ledger know. Days are the merchant's.
- name: Customer tokens
  description: Read access for a buyer's browser.
- name: Providers
  description: Called by the card provider, not by a storefront.
webhooks:
  payment.requires_action:
    post:
      operationId: onPaymentRequiresAction
      summary: The buyer has to pay on the provider's page, or pass a challenge.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.requires_action
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.processing:
    post:
      operationId: onPaymentProcessing
      summary: The buyer has given a debit, whose result takes days. Do not ship yet.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.processing
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.authorized:
    post:
      operationId: onPaymentAuthorized
      summary: The amount is held, or is about to be captured.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.authorized
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.expiring:
    post:
      operationId: onPaymentExpiring
      summary: The hold lapses within a day.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.expiring
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.captured:
    post:
      operationId: onPaymentCaptured
      summary: 'The money is taken: ship. It comes once per payment, and not while
        the payment is held.'
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.captured
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.failed:
    post:
      operationId: onPaymentFailed
      summary: The payment is over, and nothing is held or taken.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.failed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.canceled:
    post:
      operationId: onPaymentCanceled
      summary: The payment was canceled or has expired, and nothing is held or taken.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.canceled
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.held:
    post:
      operationId: onPaymentHeld
      summary: Do not ship until `payment.released`.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.held
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  payment.released:
    post:
      operationId: onPaymentReleased
      summary: The hold on shipping has ended. Ship if the payment is captured and
        has not been shipped.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: payment.released
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  cancel.failed:
    post:
      operationId: onCancelFailed
      summary: A cancel did not go through.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: cancel.failed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  capture.failed:
    post:
      operationId: onCaptureFailed
      summary: A capture did not go through.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: capture.failed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  capture.reversed:
    post:
      operationId: onCaptureReversed
      summary: The provider took back a capture that had succeeded.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: capture.reversed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  capture.restored:
    post:
      operationId: onCaptureRestored
      summary: The provider captured again. Do not ship again.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: capture.restored
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  refund.succeeded:
    post:
      operationId: onRefundSucceeded
      summary: A refund is on its way to the buyer.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: refund.succeeded
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  refund.failed:
    post:
      operationId: onRefundFailed
      summary: A refund did not go through.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: refund.failed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  refund.reversed:
    post:
      operationId: onRefundReversed
      summary: A refund that had succeeded came back. The buyer does not have the
        money.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: refund.reversed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  dispute.opened:
    post:
      operationId: onDisputeOpened
      summary: The buyer's bank disputes the payment, or has taken a dispute to its
        next stage.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: dispute.opened
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  dispute.closed:
    post:
      operationId: onDisputeClosed
      summary: A dispute was won or lost.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: dispute.closed
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
  discrepancy.repaired:
    post:
      operationId: onDiscrepancyRepaired
      summary: Finance staff corrected the books. `data.payment` is null if it was
        about no payment.
      tags:
      - Events
      parameters:
      - name: webhook-id
        in: header
        required: true
        description: Names the message, and is the same in each try.
        schema:
          type: string
      - name: webhook-timestamp
        in: header
        required: true
        description: When this try was signed, in Unix seconds.
        schema:
          type: string
      - name: webhook-signature
        in: header
        required: true
        description: As Standard Webhooks has it. Verify the raw body with the endpoint's
          secret.
        schema:
          type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
              - $ref: '#/components/schemas/Event'
              - properties:
                  type:
                    const: discrepancy.repaired
      responses:
        2XX:
          description: Received. Anything else is tried again, for three days.
