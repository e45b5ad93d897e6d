apiVersion: apps/v1
kind: Deployment
metadata:
  name: picas-lobby
spec:
  template:
    spec:
      containers:
        - name: picas
          env:
            - { name: PICAS_DATABASE_FILE, value: /run/secrets/database/url }
          volumeMounts:
            - { name: database, mountPath: /run/secrets/database, readOnly: true }
      volumes:
        - name: database
          secret: { secretName: picas-database }
