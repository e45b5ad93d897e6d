# Clocks are short enough that a fault which was charged to players would flag some of them.
apiVersion: v1
kind: Pod
metadata:
  name: load
spec:
  restartPolicy: Never
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    seccompProfile: { type: RuntimeDefault }
  containers:
    - name: load
      image: picas:dev
      imagePullPolicy: IfNotPresent
      args:
        - load
        - --url=http://picas-lobby
        - --socket-url=ws://picas-presence/ws/v1
        - --matches=200
        - --think=1s
        - --guesses=16
        - --clock=15s
        - --duration=PLAY_SECONDSs
        - --patience=1m
        - --max-lag=1s
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
