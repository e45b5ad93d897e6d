# Runs one load generator in each pod. `k8s/load/run` fills in the words in capitals, makes the
# ConfigMap with the scenario, and merges the reports that the pods print.
apiVersion: batch/v1
kind: Job
metadata:
  name: NAME
  labels: { app.kubernetes.io/name: picas-load }
spec:
  completionMode: Indexed
  completions: PODS
  parallelism: PODS
  # A generator that fails is not run again, and does not stop the others.
  backoffLimitPerIndex: 0
  # At the deadline each generator gets SIGTERM, ends its matches and reports what it has.
  activeDeadlineSeconds: DEADLINE
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels: { app.kubernetes.io/name: picas-load }
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: picas-load }
      containers:
        - name: load
          image: IMAGE
          args:
            - load
            - --scenario=/scenario/scenario.toml
            - --seed=SEED000$(INDEX)
            - --start-at=START_AT
            - --metrics-listen=0.0.0.0:9464
            - --json=/dev/stdout
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          envFrom:
            - configMapRef: { name: NAME-settings }
            # For PICAS_PASSWORD, if the accounts are to be used again.
            - secretRef: { name: picas-load, optional: true }
          ports:
            - { name: metrics, containerPort: 9464 }
          # There is no limit on CPU, because a generator that is throttled makes its run invalid.
          resources:
            requests: { cpu: CPU, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scenario, mountPath: /scenario }
            - { name: secret, mountPath: /secret }
      volumes:
        - name: scenario
          configMap: { name: NAME-scenario }
        # For the key that signs a platform's tokens, with PICAS_JWT_KEY=/secret/jwt-key.
        - name: secret
          secret: { secretName: picas-load, optional: true }
