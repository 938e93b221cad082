AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Memhold, memory for AI agents

Parameters:
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to subscribe to the alarms' topic.
  Embedder:
    Type: String
    Default: none
    AllowedValues: [none, bedrock]
    Description: With bedrock, search finds entries by meaning as well as by keyword.
  EmbeddingModel:
    Type: String
    Default: amazon.titan-embed-text-v2:0
    AllowedPattern: "[a-z0-9.:-]+"
    Description: A Bedrock model, or an inference profile of one, that takes Titan Text Embeddings V2's requests.
  RequestsPerSecond:
    Type: Number
    Default: 500
    MinValue: 1
    Description: The API answers 429 above this rate, for each route.
  BurstRequests:
    Type: Number
    Default: 1000
    MinValue: 1
    Description: How many requests may arrive at once, for each route.
  MemoryMegabytes:
    Type: Number
    Default: 1769
    MinValue: 512
    MaxValue: 10240
    Description: Each function's memory. Its share of a CPU grows with it, and 1,769 is one whole CPU.
  IndexersPerShard:
    Type: Number
    Default: 1
    MinValue: 1
    MaxValue: 10
    Description: Raise this when the stream lags under a steady load.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 7, 14, 30, 90, 180, 365, 731]
    Description: How long logs are kept.
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Must be the one that the layers were built for. Set it with make deploy ARCHITECTURE=...
  ExistingTable:
    Type: String
    Default: ""
    Description: A restored or retained main table, to use in place of a new one.
  ExistingIndexTable:
    Type: String
    Default: ""
    Description: The index table that goes with it.
  ExistingStreamLabel:
    Type: String
    Default: ""
    Description: The LatestStreamLabel of ExistingTable.

Rules:
  ExistingTablesComeTogether:
    Assertions:
      - AssertDescription: Give all of ExistingTable, ExistingIndexTable and ExistingStreamLabel, or none.
        Assert: !Or
          - !And [!Equals [!Ref ExistingTable, ""], !Equals [!Ref ExistingIndexTable, ""], !Equals [!Ref ExistingStreamLabel, ""]]
          - !And
            - !Not [!Equals [!Ref ExistingTable, ""]]
            - !Not [!Equals [!Ref ExistingIndexTable, ""]]
            - !Not [!Equals [!Ref ExistingStreamLabel, ""]]

Conditions:
  OwnTables: !Equals [!Ref ExistingTable, ""]
  UsesBedrock: !Equals [!Ref Embedder, bedrock]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    Handler: app.handler
    MemorySize: !Ref MemoryMegabytes
    # Under the HTTP API's 30 s, at which it answers 503 and clients retry a write that may still be running.
    Timeout: 29
    Layers: [!Ref LibrariesLayer, !Ref MemholdLayer]
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        MEMHOLD_TABLE: !If [OwnTables, !Ref Table, !Ref ExistingTable]
        MEMHOLD_INDEX_TABLE: !If [OwnTables, !Ref IndexTable, !Ref ExistingIndexTable]
        MEMHOLD_EMBEDDER: !If [UsesBedrock, bedrock, ""]
        MEMHOLD_EMBEDDING_MODEL: !Ref EmbeddingModel
        MEMHOLD_STACK: !Ref AWS::StackName
        # Search's arrays are small, so numpy's thread pool would only cost start-up time.
        OPENBLAS_NUM_THREADS: "1"
        # There are none, and looking for them reads every package's metadata.
        PYDANTIC_DISABLE_PLUGINS: __all__
        # Declared, since `sam local` can set only the variables that the template has.
        AWS_ENDPOINT_URL_DYNAMODB: ""

Resources:
  # Data

  Table:
    Type: AWS::DynamoDB::Table
    Condition: OwnTables
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      StreamSpecification: {StreamViewType: OLD_IMAGE}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      DeletionProtectionEnabled: true

  IndexTable:
    Type: AWS::DynamoDB::Table
    Condition: OwnTables
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      DeletionProtectionEnabled: true

  # Code

  LibrariesLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture}
    Properties:
      LayerName: !Sub ${AWS::StackName}-libraries
      ContentUri: requirements
      CompatibleRuntimes: [python3.13]

  McpLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture}
    Properties:
      LayerName: !Sub ${AWS::StackName}-mcp
      ContentUri: requirements
      CompatibleRuntimes: [python3.13]

  MemholdLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: !Ref Architecture}
    Properties:
      LayerName: !Sub ${AWS::StackName}-code
      ContentUri: shared
      CompatibleRuntimes: [python3.13]

  # The API. Tokens are checked in the functions, since an authorizer cannot accept either of two headers.

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      # databricks-sdk drops any path in its host, so the stage must add none.
      StageName: $default
      FailOnWarnings: true
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref BurstRequests
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # The route's pattern, and never the path, which holds what the caller typed.
        Format: >-
          {"time": "$context.requestTime", "request_id": "$context.requestId", "ip": "$context.identity.sourceIp",
          "method": "$context.httpMethod", "route": "$context.routeKey", "status": "$context.status",
          "ms": "$context.responseLatency", "bytes": "$context.responseLength", "error": "$context.error.responseType"}

  StoresFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/stores
      Policies: [!Ref UseTable]
      Events:
        # Also tokens, grants, import, discovery, the console, and the 404 for an unknown path.
        Rest: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: $default}}
        Store: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/memory-stores/{store}"}}
        Scopes: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/memory-stores/{store}/scopes"}}

  EntriesFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/entries
      Policies:
        - !Ref UseTable
        - !Ref LeaveAccessAlone
        - !Ref ReadIndex
        - !If [UsesBedrock, !Ref Embed, !Ref AWS::NoValue]
      Events:
        # Greedy, so that no route key holds the colon of `entries:get`. A full match, such as /scopes, comes first.
        Entries: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/memory-stores/{store}/{proxy+}"}}
        # Also `recall` and the search in conversations. The import's paths are longer, and go to the stores function.
        Recall: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/memhold/v1/stores/{store}/{call}"}}

  ConversationsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/conversations
      Policies: [!Ref UseTable, !Ref LeaveAccessAlone]
      Events:
        CatalogAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/conversations"}}
        CatalogOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/conversations/{conversation}"}}
        OpenAiAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/conversations"}}
        OpenAiOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/conversations/{conversation}"}}
        GatewayAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/ai-gateway/mlflow/v1/conversations"}}
        GatewayOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/ai-gateway/mlflow/v1/conversations/{conversation}"}}
        ServingAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/serving-endpoints/conversations"}}
        ServingOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/serving-endpoints/conversations/{conversation}"}}

  ItemsFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/items
      Policies: [!Ref UseTable, !Ref LeaveAccessAlone]
      Events:
        CatalogAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/conversations/{conversation}/items"}}
        CatalogOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/2.1/unity-catalog/conversations/{conversation}/items/{item}"}}
        OpenAiAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/conversations/{conversation}/items"}}
        OpenAiOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/conversations/{conversation}/items/{item}"}}
        GatewayAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/ai-gateway/mlflow/v1/conversations/{conversation}/items"}}
        GatewayOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/ai-gateway/mlflow/v1/conversations/{conversation}/items/{item}"}}
        ServingAll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/serving-endpoints/conversations/{conversation}/items"}}
        ServingOne: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/serving-endpoints/conversations/{conversation}/items/{item}"}}

  BlockMemoryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/block_memory
      Policies: [!Ref UseTable, !Ref LeaveAccessAlone]
      Events:
        Memory: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /api/memory}}
        Below: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/api/memory/{proxy+}"}}

  McpFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/mcp
      Layers: [!Ref McpLayer]
      Policies:
        - !Ref UseTable
        - !Ref LeaveAccessAlone
        - !Ref ReadIndex
        - !If [UsesBedrock, !Ref Embed, !Ref AWS::NoValue]
      Events:
        Mcp: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /mcp}}

  # The workers

  IndexerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/indexer
      Timeout: 300
      Policies:
        - !Ref UseTable
        - !Ref ReadIndex
        - !Ref WriteIndex
        - !Ref FollowStream
        - !If [UsesBedrock, !Ref Embed, !Ref AWS::NoValue]

  # Not a SAM event, which would let the function read every stream in the account.
  IndexerTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref IndexerFunction
      EventSourceArn: !If
        - OwnTables
        - !GetAtt Table.StreamArn
        - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}/stream/${ExistingStreamLabel}
      StartingPosition: TRIM_HORIZON
      # Each record may take the worker's slice of 5 s, and a whole batch must fit the timeout.
      BatchSize: 40
      MaximumBatchingWindowInSeconds: 1
      ParallelizationFactor: !Ref IndexersPerShard
      FunctionResponseTypes: [ReportBatchItemFailures]
      BisectBatchOnFunctionError: true
      MaximumRetryAttempts: 5
      # Under the stream's 24 h, so that a record which is given up on reaches the queue, and so an alarm.
      MaximumRecordAgeInSeconds: 43200
      DestinationConfig:
        OnFailure:
          Destination: !GetAtt StreamFailures.Arn
      # New markers and jobs, and TTL's deletes. The worker's own deletes match neither.
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "pending#"}, {"prefix": "jobs#"}]}}}}'
          - Pattern: '{"userIdentity": {"type": ["Service"], "principalId": ["dynamodb.amazonaws.com"]}}'

  StreamFailures:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  SweeperFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweeper
      Timeout: 300
      Policies:
        - !Ref UseTable
        - !Ref ReadIndex
        - !Ref WriteIndex
        - !If [UsesBedrock, !Ref Embed, !Ref AWS::NoValue]
      # The next minute's sweep is the retry.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        EveryMinute: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  # Permissions. A transaction needs PutItem, DeleteItem and ConditionCheckItem: it has no action of its own.

  UseTable:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:BatchGetItem
              - dynamodb:Query
              - dynamodb:BatchWriteItem
              - dynamodb:PutItem
              - dynamodb:DeleteItem
              - dynamodb:ConditionCheckItem
            Resource: !If
              - OwnTables
              - !GetAtt Table.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}

  # The functions that handle users' text cannot write a token or a grant.
  LeaveAccessAlone:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: [dynamodb:BatchWriteItem, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: "*"
            Condition:
              ForAnyValue:StringLike:
                dynamodb:LeadingKeys: ["token#*", "tokens#*", "principal#*", "grants#*"]

  ReadIndex:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:BatchGetItem, dynamodb:Query]
            Resource: !If
              - OwnTables
              - !GetAtt IndexTable.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingIndexTable}

  WriteIndex:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:BatchWriteItem, dynamodb:PutItem]
            Resource: !If
              - OwnTables
              - !GetAtt IndexTable.Arn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingIndexTable}

  # Lambda's poller uses these, under the indexer's role.
  FollowStream:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
            Resource: !If
              - OwnTables
              - !GetAtt Table.StreamArn
              - !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${ExistingTable}/stream/${ExistingStreamLabel}
          # This action cannot be limited to a resource.
          - Effect: Allow
            Action: [dynamodb:ListStreams]
            Resource: "*"
          - Effect: Allow
            Action: [sqs:SendMessage]
            Resource: !GetAtt StreamFailures.Arn

  Embed:
    Type: AWS::IAM::ManagedPolicy
    Condition: UsesBedrock
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [bedrock:InvokeModel]
            Resource: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${EmbeddingModel}
          # The parameter may name an inference profile instead, which passes the call on to a model in any region.
          - Effect: Allow
            Action: [bedrock:InvokeModel]
            Resource: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${EmbeddingModel}
          - Effect: Allow
            Action: [bedrock:InvokeModel]
            Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
            Condition:
              StringEquals:
                bedrock:InferenceProfileArn: !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${EmbeddingModel}

  # Logs and alarms. docs/operations.md says what to do about each alarm.

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  AccessLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      # Each group outside /aws/vendedlogs/ is added to one policy of the account. Once that is full, deploys fail.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  # The HTTP API has no metric for 429s, and its own never reach a function.
  ThrottledRequests:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: '{ $.status = "429" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "Memhold/${AWS::StackName}", MetricName: ThrottledRequests, MetricValue: "1"}

  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered with a 5xx status.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ThrottledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API has answered 429 for ten minutes, because of its rate limit or a busy table.
      Namespace: !Sub Memhold/${AWS::StackName}
      MetricName: ThrottledRequests
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  EmbeddingAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: UsesBedrock
    Properties:
      AlarmDescription: Bedrock has failed or throttled repeatedly in 15 minutes, so some searches use keywords alone.
      Namespace: Memhold
      MetricName: EmbeddingFailures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      DatapointsToAlarm: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StreamLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The indexer is over five minutes behind. Searches are right, but slower.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref IndexerFunction}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  StreamFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The indexer gave up on stream records. Run memhold reindex, then empty the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt StreamFailures.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailingJobsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Background jobs have failed for 15 minutes, so erased data may not be purged yet.
      Namespace: Memhold
      MetricName: FailedJobs
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  AbandonedJobsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A background job failed too often, and was given up.
      Namespace: Memhold
      MetricName: AbandonedJobs
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SweeperDownAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has succeeded for 15 minutes.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      # Each run reports 0 or 1, so the minimum is 1 only if all of them failed. No run, no data.
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: breaching
      AlarmActions: [!Ref Alarms]

Outputs:
  Url:
    Description: MEMHOLD_URL
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  TableName:
    Description: MEMHOLD_TABLE
    Value: !If [OwnTables, !Ref Table, !Ref ExistingTable]
  IndexTableName:
    Description: MEMHOLD_INDEX_TABLE
    Value: !If [OwnTables, !Ref IndexTable, !Ref ExistingIndexTable]
  FunctionLogGroup:
    Value: !Ref FunctionLogs
  AccessLogGroup:
    Value: !Ref AccessLogs
  AlarmTopic:
    Value: !Ref Alarms
  StreamFailureQueue:
    Value: !Ref StreamFailures
