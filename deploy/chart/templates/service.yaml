apiVersion: v1
kind: Service
metadata:
  name: {{ include "holdfast.name" . }}
  {{- include "holdfast.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "holdfast.selector" . | nindent 4 }}
  ports:
    - name: https
      port: {{ .Values.service.port }}
      targetPort: https
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
    - name: metrics
      port: {{ .Values.service.metricsPort }}
      targetPort: metrics
